// Connects the page's events and the worker's messages to the other content scripts.

const GESTURE_EVENTS = /** @type {const} */ ({
  pointerdown: "pointerdown",
  pointerup: "pointerup",
  pointercancel: "pointercancel",
  pointerover: "pointerover",
  click: "click",
  contextmenu: "contextmenu",
  keydown: "keydown",
  beforeinput: "beforeinput",
  paste: "beforeinput",
  cut: "beforeinput",
  compositionstart: "beforeinput",
  compositionend: "compositionend",
  input: "input",
  focusout: "focusout",
  drop: "drop",
});
// These come only once the page has handled all earlier events.
const FIRST_EVENTS = ["pointerdown", "keydown", "beforeinput"];
// None of these is a mutation, but the page looks different after the first kind, and may after the second.
const CHANGE_EVENTS = ["input", "scroll", "resize", "popstate", "DOMContentLoaded"];
const HINT_EVENTS = ["pointerover", "focusin", "transitionend", "animationend", "load", "toggle", "visibilitychange"];

/** @param {Event} event */
function onGesture(event) {
  if (!link.listening || !event.isTrusted || isActing) return;
  if (FIRST_EVENTS.includes(event.type)) outcomes.readAll();
  if (event instanceof KeyboardEvent && isOwnShortcut(event)) return;
  const handler = GESTURE_EVENTS[/** @type {keyof typeof GESTURE_EVENTS} */ (event.type)];
  capturing(() => gestures[handler](/** @type {never} */ (event)));
  if (event.type === "click") hoverStyle.remove();
}

/**
 * A secret that is entered while the task is paused, or on a blocked site, may come back on a recorded page.
 * @param {Event} event
 */
function onUnrecordedInput(event) {
  const field = link.hasMetTask && !link.listening && fieldOf(innermostTarget(event));
  if (field) secrets.inspect(field);
}

/** @param {Event} event */
function onWheel(event) {
  if (link.listening && event.isTrusted) capturing(() => gestures.wheel(/** @type {WheelEvent} */ (event)));
}

/** @param {Event} event */
function onDialog(event) {
  if (link.listening && document.documentElement)
    capturing(() => dialogs.heard(/** @type {CustomEvent} */ (event).detail));
}

/** @param {Event} event */
function onFilesChosen(event) {
  const [names, button] = [/** @type {CustomEvent} */ (event).detail, edits.lastPressed ?? document.activeElement];
  if (!link.listening || !Array.isArray(names) || !button?.isConnected) return;
  const files = names.map((name) => ({ name: `${name}` }));
  capturing(() => recordUpload(button, files));
}

/** @param {Event} event */
function onScroll(event) {
  if (link.listening) scrolls.heard(event);
}

/** @param {() => void} work */
function capturing(work) {
  try {
    work();
  } catch (error) {
    link.problem(`An action could not be captured (${error}).`);
  }
}

/**
 * Accepts a suggestion on Alt+Shift+1, 2 or 3. Chrome and keyboard layouts have uses for Alt and a digit alone.
 * @param {KeyboardEvent} event
 */
function isOwnShortcut(event) {
  const index = ["Digit1", "Digit2", "Digit3"].indexOf(event.code);
  const { offer } = steps;
  if (!event.altKey || !event.shiftKey || event.ctrlKey || index < 0) return false;
  if (!offer?.shown || !offer.suggestions[index]) return true; // The page may have the key, but it is no step.
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!event.repeat) link.tell({ type: "accept", offer: offer.id, index, value: null });
  return true;
}

/** @param {Event} event */
function onPossibleChange(event) {
  if (!link.assignment) return;
  // A picture that has loaded, or a thing that has faded in, changes the pixels and nothing that a capture holds.
  const isFade = event instanceof TransitionEvent && event.propertyName === "opacity";
  if (isFade || event.type === "load" || event.type === "animationend") changes.repaints++;
  changes.report(CHANGE_EVENTS.includes(event.type));
}

/** @param {MessageEvent} event */
function onWindowMessage(event) {
  if (hearIntroduction(event) && link.assignment) changes.report(true);
  const frame = frameWithWheel(event);
  if (frame && link.assignment) scrolls.expectLate(frame, event.data.dualvcrWheel);
}

/** @param {PageTransitionEvent} event */
function onPageShow(event) {
  // The recording may have stopped or started while this page lay in the back/forward cache.
  if (event.persisted) greetWorker();
  departures.reset();
}

function onPageHide() {
  outcomes.readAll();
  scrolls.finish();
  hoverStyle.remove();
  edits.close();
  steps.present(null);
  hovers.forget();
}

/** Listeners on the window, in the capture phase, added before any script of the page, hear everything first. */
function listen() {
  for (const type in GESTURE_EVENTS) addEventListener(type, onGesture, { capture: true, passive: type !== "keydown" });
  for (const type of [...CHANGE_EVENTS, ...HINT_EVENTS]) addEventListener(type, onPossibleChange, true);
  document.addEventListener("load", onPossibleChange, true); // An image's `load` does not reach the window.
  addEventListener("input", onUnrecordedInput, true);
  addEventListener("message", onWindowMessage, true);
  addEventListener("pageshow", onPageShow, true);
  addEventListener("pagehide", onPageHide, true);
  addEventListener("dualvcr-dialog", onDialog, true);
  addEventListener("dualvcr-files", onFilesChosen, true);
  for (const type of ["scroll", "scrollend"]) addEventListener(type, onScroll, true);
  listenWhileRecorded(link.listening);
}

/**
 * These listeners slow scrolling and leaving a little, so only a recorded page has them.
 * @param {boolean} isRecorded
 */
function listenWhileRecorded(isRecorded) {
  const change = isRecorded ? "addEventListener" : "removeEventListener";
  // A passive listener would hear the wheel only after the page had moved.
  window[change]("wheel", onWheel, /** @type {AddEventListenerOptions} */ ({ capture: true, passive: false }));
  if (window !== window.top) return;
  for (const listener of [departures.beforeunload, link.handOver]) window[change]("beforeunload", listener, true);
  navigation[change]("navigate", /** @type {EventListener} */ (departures.navigate));
}

/** @param {Assignment | null} assignment */
function assign(assignment) {
  if (link.assignment && assignment?.session !== link.assignment.session) onPageHide();
  if (assignment) secrets.configure(assignment);
  link.assign(assignment);
  listenWhileRecorded(assignment !== null);
  if (assignment) {
    changes.watch(document);
    introduceToParent();
    changes.reset();
    changes.report(true);
    hovers.forget();
  } else {
    onPageHide();
    changes.stop();
    steps.latest = null;
  }
}

async function begin() {
  const presumed = await link.presumedAssignment();
  if (link.assignment !== undefined) return; // The worker got here first.
  if (presumed !== undefined) assign(presumed);
  if (presumed !== null) await greetWorker();
}

async function greetWorker() {
  assign((await link.tell({ type: "hello" }))?.result ?? null);
}

/**
 * The first half of a screenshot: take the overlay off the screen, and say what is on it.
 * @param {boolean} unhurried
 */
async function observe(unhurried) {
  await changes.rest();
  await overlay.suspend();
  if (!link.assignment || !document.documentElement) return null;
  introduceToParent();
  const capture = steps.capture({ unhurried, notesFading: true });
  const cost = Date.now() - capture.at;
  changes.reset();
  hovers.observed(capture);
  return JSON.stringify({ ...capture.data, repaints: changes.repaints, capturedAt: capture.at, cost }); // A string crosses to the worker in half the time.
}

/**
 * The second half: say what is on the screen now, which tells whether the picture can be trusted.
 * @param {boolean} unhurried
 */
function confirmObservation(unhurried) {
  overlay.resume();
  if (!link.assignment || !document.documentElement || steps.latest?.data.truncated) return null;
  const { token, look, viewport, secretBoxes, embeddings, truncated } = steps.capture({ unhurried }).data;
  return truncated ? null : { token, look, viewport, secretBoxes, embeddings };
}

/** @type {Promise<unknown>} */
let lastReport = Promise.resolve();

/** Resolves once the worker has heard of every change that the page has made so far. */
async function catchUp() {
  // Scroll and resize events wait for the next frame. A frame that is out of sight may never get one.
  await new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 100);
  });
  changes.catchUp();
  await lastReport;
}

/** @param {ToFrame} message */
async function onWorkerMessage(message) {
  outcomes.readAll();
  switch (message.type) {
    case "secrets":
      if (link.assignment && secrets.adopt(message.secrets)) changes.report(true);
      return null;
    case "reassign":
      link.hasMetTask = true;
      await greetWorker();
      return true;
    case "observe":
      return observe(message.unhurried);
    case "confirm":
      return confirmObservation(message.unhurried);
    case "offer":
      return steps.present(link.assignment ? message.offer : null);
    case "edits":
      return steps.showEdits(message.offer, message.values);
    case "traverse":
      return departures.traverse(message.by);
    case "boundary":
      if (message.at > Date.now()) scrolls.finish(); // The recording is stopping.
      return edits.closeIfBefore(message.at);
    case "catchUp":
      return catchUp();
    case "perform":
      return perform(message.offer, message.index, message.value);
  }
}

changes.onChange = (seen) => {
  lastReport = link.tell({ type: "changed", token: documentToken, at: Date.now(), seen });
};
secrets.onLearn = () => {
  shareSecrets(secrets.own);
  link.tell({ type: "secrets", secrets: secrets.own });
};
chrome.runtime.onMessage.addListener((message, _sender, respond) => {
  onWorkerMessage(message).then(respond, (error) => {
    link.problem(`The page could not be read (${error}).`);
    respond(null);
  });
  return true;
});
listen();
// `document.open()` removes every listener, and rich editors build their frames with it.
new MutationObserver(listen).observe(document, { childList: true });
begin();
