// The entry point of the content script, which runs in every frame. `make generate` bundles it.

import { captures } from "./capture/captures.js";
import { changes } from "./capture/changes.js";
import { Capture } from "./capture/snapshot.js";
import { accessibleName } from "./dom/names.js";
import { setShadowRootReader } from "./dom/tree.js";
import { pointing } from "./overlay/pointing.js";
import { listen, onScroll } from "./page-events.js";
import { setSecretPatterns } from "./privacy/detection.js";
import { secrets } from "./privacy/secrets.js";
import { shareSecrets } from "./privacy/sharing.js";
import { edits } from "./record/edits.js";
import { scrolls } from "./record/scrolls.js";
import { steps } from "./record/steps.js";
import { unloadSnapshots } from "./record/unload-snapshots.js";
import { workerLink } from "./record/worker-link.js";
import { begin, onWorkerMessage, reportChange } from "./worker-messages.js";

/**
 * Treats a page that returns from the back/forward cache as a new one, since it has missed every change of the
 * recording, the block list, the masking rules and the secrets.
 * @param {PageTransitionEvent} event
 */
function onPageShow(event) {
  if (event.persisted) begin(Date.now());
  unloadSnapshots.reset();
}

/** Adds all the listeners of the window. */
function addListeners() {
  listen();
  addEventListener("pageshow", onPageShow, true);
}

setSecretPatterns(globalThis.dualvcrSecretPatterns);
setShadowRootReader(chrome.dom.openOrClosedShadowRoot);

// Imports run one way, so a module that has to call a later one gets that call here.
captures.typingField = () => edits.field;
steps.onNewMoment = () => scrolls.finish();
changes.onChange = reportChange;
changes.onShadowScroll = onScroll;
pointing.onPointed = (element) => workerLink.send({ type: "pointed", element });
secrets.onLearn = () => {
  shareSecrets(secrets.own);
  workerLink.send({ type: "secrets", secrets: secrets.own });
};

globalThis.dualvcrContent = {
  adoptSecrets: (values) => secrets.adopt(values),
  accessibleName: (element) => accessibleName(element, secrets),
  capture: () => new Capture({ unhurried: true }).data,
};

chrome.runtime.onMessage.addListener((message, _sender, respond) => {
  onWorkerMessage(message).then(respond, (error) => {
    workerLink.reportProblem(`The page could not be read (${error}).`);
    respond(null);
  });
  return true;
});
addListeners();
// `document.open()` removes every listener, and rich editors build their frames with it.
new MutationObserver(addListeners).observe(document, { childList: true });
begin(performance.timeOrigin);
