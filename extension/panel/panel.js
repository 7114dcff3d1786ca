// The side panel. It keeps no state of its own: it shows the worker's, and sends it commands.

import { byId, setText, setValue } from "./parts.js";
import { render } from "./render.js";
import { focusValue, renderEdits, valueField } from "./suggestions.js";
import { renderInputValues, renderPastWorkflows, valuesOf } from "./workflow.js";

// Chrome counts clicks up to half a second apart as one run. People who mean each of them are slower than this.
const DOUBLE_CLICK_MS = 250;

/** @type {PanelState | null} */
let state = null;
let showsSettings = false;
let errorShownAt = 0;
/** While the worker has not taken in all that was typed, its state is behind the fields. */
let editsUnderWay = 0;
/** @type {Protocol.ListedWorkflow[]} */
let pastWorkflows = [];
/** @type {string | null} The episode that the user has picked from them. */
let picked = null;

function connect() {
  const port = chrome.runtime.connect();
  port.onMessage.addListener((/** @type {PanelState} */ latest) => {
    if (latest.settings.blind !== state?.settings.blind) byId("blind").checked = latest.settings.blind;
    if (latest.listedTask?.number !== state?.listedTask?.number) byId("task").value = latest.listedTask?.task ?? "";
    if (latest.recording?.id !== state?.recording?.id) byId("suggestions").replaceChildren();
    const refusal = state && latest.lastAccept.at > state.lastAccept.at ? latest.lastAccept.error : "";
    state = latest;
    render(state, showsSettings);
    if (!editsUnderWay) {
      setValue(byId("answer"), state.recording?.answer ?? "");
      renderEdits(state.tab?.edits ?? []);
      renderInputValues(state.run);
    }
    if (refusal) {
      showError(refusal);
      if (document.hasFocus()) focusValue(state.lastAccept.subject);
    } else if ((state.recording?.steps.at(-1)?.at ?? 0) > errorShownAt) {
      showError("");
    }
  });
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError; // Reading it marks it as handled: Chrome has stopped the worker.
    setTimeout(connect, 200);
  });
}

/**
 * Sends a command to the worker, and shows any error.
 * @param {Command} command
 * @returns {Promise<boolean>} whether it worked
 */
async function send(command) {
  const { error } = await chrome.runtime.sendMessage(command);
  showError(error ?? "");
  return !error;
}

/**
 * Sends what the user has typed into a field of the panel.
 * @param {Extract<Command, { type: "edit" | "answer" | "setInput" }>} command
 */
function sendEdit(command) {
  editsUnderWay++;
  send(command).finally(() => editsUnderWay--);
}

/**
 * Shows an error, or hides it if the text is empty.
 * @param {string} text It stays until the next command or step.
 */
function showError(text) {
  errorShownAt = Date.now();
  setText("error", text);
}

/**
 * Handles a form's submissions, one at a time.
 * @param {string} id
 * @param {(form: HTMLFormElement) => unknown} handler
 */
function onSubmit(id, handler) {
  let isBusy = false;
  byId(id).addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      await handler(/** @type {HTMLFormElement} */ (event.target));
    } finally {
      isBusy = false;
    }
  });
}

/**
 * Opens or closes the settings.
 * @param {boolean} shown
 */
function showSettings(shown) {
  if (!state) return;
  showsSettings = shown;
  // A default leaves alone what has been typed and not yet saved.
  byId("selectors").defaultValue = state.settings.selectors.join("\n");
  byId("blocked-sites").defaultValue = state.settings.blockedSites.join("\n");
  render(state, showsSettings);
}

/**
 * Returns the lines of a text area that are not blank.
 * @param {string} id
 */
function linesOf(id) {
  return byId(id)
    .value.split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

/**
 * Tells whether the text is a valid CSS selector.
 * @param {string} selector
 */
function isSelector(selector) {
  try {
    document.body.matches(`${selector},a`); // The tail exposes an unclosed bracket, which would swallow the next line.
    return CSS.supports(`selector(:is(${selector}))`);
  } catch {
    return false;
  }
}

/**
 * Returns the host that a line of the block list names, or an empty string.
 * @param {string} site a host name, or an address copied from the address bar
 */
function hostOf(site) {
  const host = URL.parse(site.includes("://") ? site : `http://${site.replace(/^\*?\./, "")}`)?.hostname ?? "";
  return /^[\w.:[\]-]+$/.test(host) ? host.replace(/^www\./, "") : "";
}

/**
 * Asks first if blocking these sites would remove steps.
 * @param {string[]} sites
 */
async function mayBlock(sites) {
  const { result: count } = await chrome.runtime.sendMessage({ type: "countStepsOn", sites });
  const steps = count > 1 ? `${count} steps` : "1 step";
  return !count || confirm(`This removes ${steps} of this task for good, as nothing of a blocked site is kept. Go on?`);
}

/**
 * Makes a past workflow's task the new one. Its values can be changed there, or as inputs after Start.
 * @param {Protocol.ListedWorkflow} workflow
 */
function pickWorkflow({ episode, task }) {
  picked = episode;
  byId("task").value = task;
  byId("task").focus();
}

onSubmit("pairing", async (form) => {
  if (!(await send({ type: "pair", link: byId("link").value }))) return;
  form.reset();
  showSettings(false);
});

onSubmit("privacy", async (form) => {
  const [selectors, sites] = [linesOf("selectors"), linesOf("blocked-sites")];
  const [badSelector, badSite] = [
    selectors.find((selector) => !isSelector(selector)),
    sites.find((site) => !hostOf(site)),
  ];
  if (badSelector) showError(`“${badSelector}” is not a CSS selector. Nothing was saved.`);
  else if (badSite) showError(`“${badSite}” is not the name of a site. Nothing was saved.`);
  else if (!(await mayBlock(sites.map(hostOf)))) showError("Nothing was saved, and the steps stay.");
  else if (await send({ type: "configure", settings: { selectors, blockedSites: sites.map(hostOf) } })) {
    form.reset();
    showSettings(false);
  }
});

onSubmit("new-task", async () => {
  await send({ type: "configure", settings: { blind: byId("blind").checked } });
  const listed = state?.listedTask?.task;
  if (!(await send({ type: "start", task: listed ?? byId("task").value, workflow: picked }))) return;
  byId("task").value = listed ?? "";
  byId("past").removeAttribute("open");
  picked = null;
});

onSubmit("new-output", () => {
  const kind = /** @type {ListedOutput["kind"]} */ (byId("output-kind").value);
  const output = state?.naming.awaited ? null : { name: byId("output-name").value.trim(), kind };
  return send({ type: "pointAtOutput", output });
});

onSubmit("workflow", () => send({ type: "doTheRest" }));
byId("inputs").oninput = ({ target }) => {
  const field = /** @type {HTMLInputElement} */ (target);
  sendEdit({ type: "setInput", name: field.name, values: valuesOf(field) });
};
byId("confirm").onclick = () => send({ type: "confirmStep", move: Number(byId("confirm").dataset.move) });
byId("stop-run").onclick = () => send({ type: "stopRun" });
byId("first-page").onclick = () => send({ type: "openFirstPage" });

byId("past").ontoggle = async () => {
  if (!byId("past").hasAttribute("open")) return;
  const { result = [], error = "" } = await chrome.runtime.sendMessage({ type: "listWorkflows" });
  pastWorkflows = result;
  showError(error);
  renderPastWorkflows(pastWorkflows, pickWorkflow);
};
byId("find-workflow").oninput = () => renderPastWorkflows(pastWorkflows, pickWorkflow);

onSubmit("skipping", async (form) => {
  if (await send({ type: "skip", reason: byId("reason").value })) form.reset();
});

onSubmit("suggestions", async (form) => {
  const item = /** @type {HTMLElement} */ (form.closest("li"));
  const offer = byId("suggestions").dataset.offer ?? "";
  if (!item.dataset.index) return;
  await send({ type: "accept", offer, index: Number(item.dataset.index), value: null });
});

byId("suggestions").oninput = ({ target }) => {
  const item = /** @type {HTMLElement} */ (/** @type {Element} */ (target).closest("li"));
  const { value, defaultValue } = valueField(item);
  sendEdit({ type: "edit", subject: item.dataset.subject ?? "", value: value === defaultValue ? null : value });
};
byId("suggestions").onreset = ({ target }) => {
  const item = /** @type {HTMLElement} */ (/** @type {Element} */ (target).closest("li"));
  send({ type: "edit", subject: item.dataset.subject ?? "", value: null });
  item.remove();
};

byId("send-again").onclick = () => send({ type: "sendAgain" });
byId("discard").onclick = () => confirm("Discard the changes that are not saved?") && send({ type: "discardRefused" });
byId("download").onclick = async () => {
  const { result } = await chrome.runtime.sendMessage({ type: "readRefused" });
  const href = URL.createObjectURL(new Blob([result], { type: "application/jsonl" }));
  Object.assign(document.createElement("a"), { href, download: "dualvcr-unsaved.jsonl" }).click();
};
byId("toggle-settings").onclick = () => showSettings(!showsSettings);
byId("next-task").onclick = () => send({ type: "next" });
byId("leave").onclick = () => send({ type: "leave" });
byId("pause").onclick = () => send({ type: "pause" });
byId("resume").onclick = () => send({ type: "resume" });
byId("undo").onclick = () => send({ type: "undo" });
byId("finish").onclick = async () => {
  byId("finish").disabled = true; // The final page takes a moment, and a second click would find no task.
  await send({ type: "finish", rejected: false }).finally(() => {
    byId("finish").disabled = false;
  });
};
byId("answer").oninput = () => sendEdit({ type: "answer", answer: byId("answer").value });
byId("reject").onclick = () => send({ type: "finish", rejected: true });
byId("adopt").onclick = () => state?.tab && send({ type: "adopt", tab: state.tab.id });

byId("task").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("task").form?.requestSubmit();
};

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && state?.naming.awaited) send({ type: "pointAtOutput", output: null });
  if (event.key === "Escape" && !byId("stop-run").hidden) send({ type: "stopRun" });
  const isTyping = event.target instanceof Element && event.target.matches("input,select,textarea");
  const isShortcut = event.altKey ? event.shiftKey : !isTyping;
  const index = ["Digit1", "Digit2", "Digit3"].indexOf(event.code);
  const form = /** @type {HTMLFormElement | null} */ (
    byId("suggestions").querySelector(`[data-index="${index}"] form`)
  );
  if (!form || !isShortcut || event.ctrlKey || event.metaKey || event.repeat) return;
  event.preventDefault();
  form.requestSubmit();
});

/** @type {{ button: Element | null, at: number }} The button on which a run of clicks began, and its last click. */
const clickRun = { button: null, at: 0 };

// The second click of a double click would act again, or land on the button that has just taken this one's place.
addEventListener(
  "click",
  (event) => {
    const button = event.target instanceof Element ? event.target.closest("button") : null;
    if (event.detail < 2) clickRun.button = button;
    const isMeant = event.detail < 2 || (button === clickRun.button && event.timeStamp - clickRun.at > DOUBLE_CLICK_MS);
    clickRun.at = event.timeStamp;
    if (!button || isMeant) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

connect();
