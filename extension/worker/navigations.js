// Records the steps that happen outside any page: Back, Forward, Reload, entering an address, and changing tabs.

import { noteLoaded } from "./discards.js";
import { outbox } from "./outbox.js";
import { redact } from "./redaction.js";
import { isBlocked, isRecorded, loaded, save, state } from "./state.js";
import { historyOf } from "./tab-history.js";
import { watchers } from "./watcher.js";

/** @import { TabHistory } from "./tab-history.js" */

const RETRY_DELAYS_MS = [0, 50, 250, 500];

/** @type {Promise<unknown>} */
let lastBrowserEvent = loaded;

/**
 * Handles a browser event after all earlier ones, since each changes what the next one means.
 * @param {() => Promise<unknown>} work
 */
export function enqueueBrowserEvent(work) {
  lastBrowserEvent = lastBrowserEvent.then(work).catch((error) => console.error(error));
  return lastBrowserEvent;
}

/** Resolves once every browser event so far has been dealt with. */
export function browserEventsSettled() {
  return lastBrowserEvent;
}

/**
 * Returns the newest view of a tab, unless the tab has gone elsewhere since.
 * @param {number} tab
 */
export function currentView(tab, before = Infinity) {
  return watchers.get(tab)?.views.find((view) => view.at > historyOf(tab).arrivedAt && view.at <= before);
}

/**
 * Notes that the user has turned to a tab, and records a step if they left another tab of the recording.
 * @param {number} tab
 */
export async function handleTabActivated(tab, at = Date.now()) {
  const { recording } = state;
  if (!recording || !isRecorded(tab) || recording.front === tab) return;
  const left = recording.front;
  await setFront(tab);
  if (left === null || !isRecorded(left)) return;
  const value = recordedAddress((await chrome.tabs.get(tab)).url ?? "");
  const view = currentView(left);
  await post(left, at, { op: "SWITCH_TAB", value, capture: view?.top ?? null, offer: null });
}

/**
 * Notes which tab is in front, without recording a step.
 * @param {number | null} tab that has come to the front by no step of its own, as a link's new tab does
 */
export async function setFront(tab) {
  if (state.recording) state.recording.front = tab;
  await save();
}

/**
 * Notes the address that a tab asks for, before any redirect.
 * @param {chrome.webNavigation.WebNavigationBaseCallbackDetails} navigation
 */
export function handleBeforeNavigate({ tabId, frameId, url }) {
  if (frameId === 0) historyOf(tabId).requested = url;
}

/**
 * Notes that a tab has a new address, and records a step if the user navigated outside the page.
 * @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} navigation
 * @param {boolean} isWithinPage there Chrome repeats how the page itself was reached, so only Back and Forward are news
 */
export async function handleCommitted(navigation, isWithinPage) {
  const { tabId, frameId, url, timeStamp } = navigation;
  if (frameId !== 0) return;
  const history = historyOf(tabId);
  const seeming = kindOf(navigation, isWithinPage) ?? (history.accepted?.op === "GOTO" ? "GOTO" : null);
  const kind = noteLoaded(tabId) && seeming === "RELOAD" ? null : seeming;
  const unloadSnapshot = kind && isRecorded(tabId) ? await awaitUnloadSnapshot(history, timeStamp) : undefined;
  const isForward = unloadSnapshot?.direction ? unloadSnapshot.direction === "FORWARD" : history.ahead.at(-1) === url;
  const op = kind === "BACK" && isForward ? "FORWARD" : kind;
  const view = currentView(tabId, timeStamp);

  if (op === "BACK") history.ahead.push(history.url);
  else if (op === "FORWARD") history.ahead.pop();
  else if (op !== "RELOAD" && !isWithinPage) history.ahead = [];
  const entered = history.requested || url;
  const staysOnBlockedSite = isBlocked(url) && isBlocked(history.url || url);
  Object.assign(history, { url, requested: "", arrivedAt: isWithinPage && !op ? history.arrivedAt : timeStamp });

  const isByPage = unloadSnapshot?.capture === null;
  if (!op && !isWithinPage) history.accepted = null;
  if (!op || !isRecorded(tabId) || isByPage || staysOnBlockedSite) return;
  const value = op === "GOTO" ? recordedAddress(entered) : "";
  const capture = unloadSnapshot?.capture ?? view?.top ?? null;
  await post(tabId, unloadSnapshot?.at ?? Math.floor(timeStamp), {
    op,
    value,
    capture,
    offer: unloadSnapshot?.offer ?? null,
  });
}

/**
 * Returns the operation that caused a navigation, or null if the page did.
 * @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} navigation
 * @param {boolean} isWithinPage
 * @returns {Op | null} BACK stands for Forward too, which Chrome does not tell apart
 */
function kindOf({ transitionType, transitionQualifiers }, isWithinPage) {
  const qualifiers = /** @type {string[]} */ (transitionQualifiers);
  if (qualifiers.includes("forward_back")) return "BACK";
  if (isWithinPage) return null;
  if (transitionType === "reload") return "RELOAD";
  const isEntered = /^(typed|auto_bookmark|generated|keyword)$/.test(transitionType);
  return isEntered || qualifiers.includes("from_address_bar") ? "GOTO" : null;
}

/**
 * Waits for the snapshot that the page left as it unloaded, if it could.
 * @param {TabHistory} history
 * @param {number} arrivedAt
 */
async function awaitUnloadSnapshot(history, arrivedAt) {
  // It travels by another route than the news that the page is gone.
  for (const wait of RETRY_DELAYS_MS) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    await outbox.takeIn();
    const unloadSnapshot = history.unloadSnapshots.findLast(
      ({ at }) => at > history.arrivedAt && at <= Math.ceil(arrivedAt) + 1,
    );
    if (unloadSnapshot) return unloadSnapshot;
  }
  return undefined;
}

/**
 * Returns an address as it may be recorded.
 * @param {string} url
 */
function recordedAddress(url) {
  return /^(https?|file):$/.test(URL.parse(url)?.protocol ?? "") && !isBlocked(url) ? redact(url) : "";
}

/**
 * Posts the draft of a navigation step.
 * @param {number} tab
 * @param {number} at
 * @param {Pick<Draft, "op" | "value" | "capture" | "offer">} step
 */
async function post(tab, at, step) {
  const history = historyOf(tab);
  const { offer, taken } = history.accepted?.op === step.op ? history.accepted : { offer: step.offer, taken: null };
  history.accepted = null;
  const element = { target: null, role: "", name: "", caption: "" };
  if (state.recording)
    await outbox.post(state.recording.id, { type: "draft", tab, ...element, ...step, offer, taken }, at);
}
