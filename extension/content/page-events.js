// Listens to the page's events, and passes each to the module that records it.

import { hoverStyle } from "./act/hover-style.js";
import { isActing } from "./act/perform.js";
import { changes } from "./capture/changes.js";
import { handleIntroduction } from "./capture/frames.js";
import { fieldOf } from "./dom/fields.js";
import { innermostTarget } from "./dom/tree.js";
import { fileNameIn } from "./dom/urls.js";
import { offers } from "./overlay/offers.js";
import { POINTING_EVENTS, pointing } from "./overlay/pointing.js";
import { secrets } from "./privacy/secrets.js";
import { runPendingReads } from "./record/after-handlers.js";
import { controlState } from "./record/control-state.js";
import { dialogs } from "./record/dialogs.js";
import { doubleClicks } from "./record/double-clicks.js";
import { recordUpload } from "./record/drops.js";
import { edits } from "./record/edits.js";
import { hovers } from "./record/hovers.js";
import { keyboard } from "./record/keyboard.js";
import { pointer } from "./record/pointer.js";
import { frameWithWheel, scrolls } from "./record/scrolls.js";
import { reportReactions } from "./record/steps.js";
import { onBeforeInput, onCompositionEnd, onFocusOut, onInput } from "./record/text-input.js";
import { unloadSnapshots } from "./record/unload-snapshots.js";
import { reportingErrors, workerLink } from "./record/worker-link.js";

/** @type {Record<string, (event: any) => void>} */
const GESTURE_HANDLERS = {
  pointerdown: (event) => pointer.pointerdown(event),
  pointerup: (event) => pointer.pointerup(event),
  pointercancel: (event) => pointer.pointercancel(event),
  pointerover: (event) => pointer.pointerover(event),
  click: (event) => {
    keyboard.click(event);
    pointer.click(event);
  },
  dblclick: () => doubleClicks.dblclick(),
  contextmenu: (event) => pointer.contextmenu(event),
  drop: (event) => pointer.drop(event),
  keydown: (event) => keyboard.keydown(event),
  beforeinput: onBeforeInput,
  paste: onBeforeInput,
  cut: onBeforeInput,
  compositionstart: onBeforeInput,
  compositionend: onCompositionEnd,
  input: onInput,
  focusout: onFocusOut,
};
// These come only once the page has handled all earlier events.
const FIRST_EVENTS = ["pointerdown", "keydown", "beforeinput"];
// None of these is a mutation, but the page looks different after the first kind, and may after the second.
const CHANGE_EVENTS = ["input", "scroll", "resize", "popstate", "DOMContentLoaded"];
const HINT_EVENTS = ["pointerover", "focusin", "transitionend", "animationend", "load", "toggle", "visibilitychange"];

/**
 * Passes a trusted event to its handler.
 * @param {Event} event
 */
function onGesture(event) {
  if (!workerLink.listening || !event.isTrusted || isActing) return;
  if (FIRST_EVENTS.includes(event.type)) runPendingReads();
  if (stopRun(event) || (event instanceof KeyboardEvent && isOwnShortcut(event))) return;
  reportingErrors(() => GESTURE_HANDLERS[event.type](event));
  if (event.type === "click") hoverStyle.remove();
}

/**
 * Learns the secrets of a frame that is not recorded. A secret that is entered while the task is paused, or on a
 * blocked site, may come back on a recorded page.
 * @param {Event} event
 */
function onUnrecordedInput(event) {
  const field = workerLink.hasMetTask && !workerLink.listening && fieldOf(innermostTarget(event));
  if (field) secrets.inspect(field);
}

/**
 * Passes on a trusted wheel event.
 * @param {Event} event
 */
function onWheel(event) {
  if (workerLink.listening && event.isTrusted) reportingErrors(() => pointer.wheel(/** @type {WheelEvent} */ (event)));
}

/**
 * Passes on the page world's report of a dialog.
 * @param {Event} event
 */
function onDialog(event) {
  if (workerLink.listening && document.documentElement)
    reportingErrors(() => dialogs.handleEvent(/** @type {CustomEvent} */ (event).detail));
}

/**
 * Records the files that were chosen for a field outside the document.
 * @param {Event} event
 */
function onFilesChosen(event) {
  const [names, button] = [/** @type {CustomEvent} */ (event).detail, edits.lastPressed ?? document.activeElement];
  if (!workerLink.listening || !Array.isArray(names) || !button?.isConnected) return;
  const files = names.map((name) => ({ name: `${name}` }));
  reportingErrors(() => recordUpload(button, files));
}

/**
 * Reports the download of a link that has a `download` attribute. The worker sees those that a server asks for.
 * @param {Event} event
 */
function onNavigate(event) {
  const { downloadRequest, destination } = /** @type {NavigateEvent} */ (event);
  if (downloadRequest === null) return;
  workerLink.post({ type: "download", name: secrets.mask(downloadRequest || fileNameIn(destination.url)) });
}

/**
 * Passes on a scroll event while the frame is recorded.
 * @param {Event} event
 */
export function onScroll(event) {
  if (workerLink.listening) scrolls.handleEvent(event);
}

/**
 * Stops a workflow that is being performed when the user presses a button or a key.
 * @param {Event} event
 * @returns {boolean} whether that was all the event was for. Escape must not close the page's dialog as well.
 */
function stopRun(event) {
  const key = event instanceof KeyboardEvent ? event.key : "";
  const isPress = event.type === "pointerdown" || (key !== "" && !/^(Alt|Control|Meta|Shift)$/.test(key));
  if (!isPress || !workerLink.assignment?.isRunActive) return false;
  offers.present(null); // The worker may already have asked for the next step.
  workerLink.send({ type: "stopRun" });
  if (key !== "Escape") return false;
  event.preventDefault();
  event.stopImmediatePropagation();
  return true;
}

/**
 * Accepts a suggestion on Alt+Shift+1, 2 or 3. Chrome and keyboard layouts have uses for Alt and a digit alone.
 * @param {KeyboardEvent} event
 */
function isOwnShortcut(event) {
  const index = ["Digit1", "Digit2", "Digit3"].indexOf(event.code);
  const offer = offers.current;
  if (!event.altKey || !event.shiftKey || event.ctrlKey || index < 0) return false;
  if (!offer?.shown || !offer.suggestions[index]) return true; // The page may have the key, but it is no step.
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!event.repeat) workerLink.send({ type: "accept", offer: offer.id, index, value: null });
  return true;
}

/**
 * Reports an event after which the page may look different.
 * @param {Event} event
 */
function onPossibleChange(event) {
  if (!workerLink.assignment) return;
  // A picture that has loaded, or a thing that has faded in, changes the pixels and nothing that a capture holds.
  const isFade = event instanceof TransitionEvent && event.propertyName === "opacity";
  if (isFade || event.type === "load" || event.type === "animationend") changes.repaints++;
  changes.report(CHANGE_EVENTS.includes(event.type));
}

/**
 * Handles the messages that child frames post.
 * @param {MessageEvent} event
 */
function onWindowMessage(event) {
  if (handleIntroduction(event) && workerLink.assignment) changes.report(true);
  const frame = frameWithWheel(event);
  if (frame && workerLink.assignment) scrolls.expectLate(frame, event.data.dualvcrWheel);
}

/** Completes whatever is under way, because the page is left or no longer recorded. */
export function onPageHide() {
  runPendingReads();
  reportReactions();
  controlState.stop();
  scrolls.finish();
  hoverStyle.remove();
  edits.close();
  offers.present(null);
  hovers.forget();
}

/** Adds the listeners. On the window, in the capture phase and before any script of the page, they hear all first. */
export function listen() {
  for (const type of POINTING_EVENTS) addEventListener(type, pointing, true);
  for (const type in GESTURE_HANDLERS)
    addEventListener(type, onGesture, { capture: true, passive: type !== "keydown" });
  for (const type of [...CHANGE_EVENTS, ...HINT_EVENTS]) addEventListener(type, onPossibleChange, true);
  document.addEventListener("load", onPossibleChange, true); // An image's `load` does not reach the window.
  addEventListener("input", onUnrecordedInput, true);
  addEventListener("message", onWindowMessage, true);
  addEventListener("pagehide", onPageHide, true);
  addEventListener("dualvcr-dialog", onDialog, true);
  addEventListener("dualvcr-files", onFilesChosen, true);
  for (const type of ["scroll", "scrollend"]) addEventListener(type, onScroll, true);
  listenWhileRecorded(workerLink.listening);
}

/**
 * Adds or removes the listeners that slow scrolling and leaving a little, which only a recorded page has.
 * @param {boolean} isRecorded
 */
export function listenWhileRecorded(isRecorded) {
  const change = isRecorded ? "addEventListener" : "removeEventListener";
  // A passive listener would hear the wheel only after the page had moved.
  window[change]("wheel", onWheel, /** @type {AddEventListenerOptions} */ ({ capture: true, passive: false }));
  navigation[change]("navigate", onNavigate);
  if (window !== window.top) return;
  for (const listener of [unloadSnapshots.beforeunload, workerLink.handOver])
    window[change]("beforeunload", listener, true);
  navigation[change]("navigate", /** @type {EventListener} */ (unloadSnapshots.navigate));
}
