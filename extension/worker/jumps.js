// Steps that happen outside any page: going back or forward, reloading, entering an address, and changing tabs.

import { noteLoaded } from "./discards.js";
import { askFrame } from "./frames.js";
import { outbox } from "./outbox.js";
import { redact } from "./redaction.js";
import { isBlocked, isRecorded, loaded, save, state } from "./state.js";
import { watchers } from "./watcher.js";

const PATIENCE_MS = [0, 50, 250, 500];
const DEPARTURES_KEPT = 5;

/**
 * What is known of a tab's travels. The addresses are not masked, so they live in memory alone.
 * @typedef {object} Trail
 * @property {number} arrivedAt when it got to its present address
 * @property {string} url
 * @property {string} requested the address that was last asked for, before any redirect
 * @property {string[]} ahead the addresses that Forward leads to, nearest last
 * @property {(Stamp & Departure)[]} departures
 * @property {(Pick<Draft, "op" | "offer" | "taken">) | null} accepted the suggestion that is being carried out
 */

/** @type {Map<number, Trail>} */
const trails = new Map();

/** @type {Promise<unknown>} */
let lastJump = loaded;

/** @param {number} tab */
function trailOf(tab) {
  const trail = trails.get(tab) ?? { arrivedAt: 0, url: "", requested: "", ahead: [], departures: [], accepted: null };
  trails.set(tab, trail);
  return trail;
}

/**
 * Browser events are dealt with one after another, as each changes what the next one means.
 * @param {() => Promise<unknown>} work
 */
export function inTurn(work) {
  lastJump = lastJump.then(work).catch((error) => console.error(error));
  return lastJump;
}

/** Resolves once every browser event so far has been dealt with. */
export function jumpsSettled() {
  return lastJump;
}

/** @param {Stamp & Departure} departure */
export function heardDeparture(departure) {
  const trail = trailOf(departure.tab);
  trail.departures = [...trail.departures.slice(-DEPARTURES_KEPT), departure];
}

/**
 * The newest view of a tab, unless the tab has gone elsewhere since.
 * @param {number} tab
 */
export function currentView(tab, before = Infinity) {
  return watchers.get(tab)?.views.find((view) => view.at > trailOf(tab).arrivedAt && view.at <= before);
}

/**
 * Carries out a suggestion that needs no page.
 * @param {number} tab
 * @param {NonNullable<Trail["accepted"]>} accepted
 * @param {string} value
 * @returns {Promise<string>} why it could not be done, or nothing
 */
export async function performJump(tab, accepted, value) {
  const recorded = await Promise.all((state.recording?.tabs ?? []).map((each) => chrome.tabs.get(each)));
  const other = recorded.find((each) => each.id !== tab && each.url === value)?.id;
  if (accepted.op === "SWITCH_TAB" && other === undefined)
    return "No recorded tab has that address, so nothing was done.";
  if (accepted.op === "GOTO" && !/^https?:$/.test(URL.parse(value)?.protocol ?? "")) {
    return "That is no web address, so nothing was done.";
  }
  /** @type {Partial<Record<Op, () => Promise<unknown>>>} */
  const ways = {
    // The browser's own Back skips every page that only a script has used, as accepted suggestions do.
    BACK: () => askFrame(tab, 0, { type: "traverse", by: -1 }),
    FORWARD: () => askFrame(tab, 0, { type: "traverse", by: 1 }),
    RELOAD: () => chrome.tabs.reload(tab),
    GOTO: () => chrome.tabs.update(tab, { url: value }),
    SWITCH_TAB: () => chrome.tabs.update(other, { active: true }),
  };
  trailOf(tab).accepted = accepted;
  try {
    await ways[accepted.op]?.();
    return "";
  } catch {
    trailOf(tab).accepted = null;
    return "The tab could not go there, so nothing was done.";
  }
}

/**
 * The user has turned to a tab. That is a step if they left another tab of the recording.
 * @param {number} tab
 */
export async function turnedTo(tab, at = Date.now()) {
  const { recording } = state;
  if (!recording || !isRecorded(tab) || recording.front === tab) return;
  const left = recording.front;
  await setFront(tab);
  if (left === null || !isRecorded(left)) return;
  const value = recordedAddress((await chrome.tabs.get(tab)).url ?? "");
  const view = currentView(left);
  await post(left, at, { op: "SWITCH_TAB", value, capture: view?.top ?? null, offer: null });
}

/** @param {number | null} tab that has come to the front by no step of its own, as a link's new tab does */
export async function setFront(tab) {
  if (state.recording) state.recording.front = tab;
  await save();
}

/** @param {number} tab */
export function forgetTab(tab) {
  trails.delete(tab);
}

/** @param {chrome.webNavigation.WebNavigationBaseCallbackDetails} navigation */
export function requested({ tabId, frameId, url }) {
  if (frameId === 0) trailOf(tabId).requested = url;
}

/**
 * A tab has come to another address.
 * @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} navigation
 * @param {boolean} isWithinPage there Chrome repeats how the page itself was reached, so only Back and Forward are news
 */
export async function arrived(navigation, isWithinPage) {
  const { tabId, frameId, url, timeStamp } = navigation;
  if (frameId !== 0) return;
  const trail = trailOf(tabId);
  const seeming = kindOf(navigation, isWithinPage) ?? (trail.accepted?.op === "GOTO" ? "GOTO" : null);
  const kind = noteLoaded(tabId) && seeming === "RELOAD" ? null : seeming;
  const departure = kind && isRecorded(tabId) ? await departureFrom(trail, timeStamp) : undefined;
  const isForward = departure?.direction ? departure.direction === "FORWARD" : trail.ahead.at(-1) === url;
  const op = kind === "BACK" && isForward ? "FORWARD" : kind;
  const view = currentView(tabId, timeStamp);

  if (op === "BACK") trail.ahead.push(trail.url);
  else if (op === "FORWARD") trail.ahead.pop();
  else if (op !== "RELOAD" && !isWithinPage) trail.ahead = [];
  const entered = trail.requested || url;
  const staysOnBlockedSite = isBlocked(url) && isBlocked(trail.url || url);
  Object.assign(trail, { url, requested: "", arrivedAt: isWithinPage && !op ? trail.arrivedAt : timeStamp });

  const isByPage = departure?.capture === null;
  if (!op && !isWithinPage) trail.accepted = null;
  if (!op || !isRecorded(tabId) || isByPage || staysOnBlockedSite) return;
  const value = op === "GOTO" ? recordedAddress(entered) : "";
  const capture = departure?.capture ?? view?.top ?? null;
  await post(tabId, departure?.at ?? Math.floor(timeStamp), { op, value, capture, offer: departure?.offer ?? null });
}

/**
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
 * What the page said as it was left, if it could.
 * @param {Trail} trail
 * @param {number} arrivedAt
 */
async function departureFrom(trail, arrivedAt) {
  // It travels by another route than the news that the page is gone.
  for (const wait of PATIENCE_MS) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    await outbox.takeIn();
    const departure = trail.departures.findLast(({ at }) => at > trail.arrivedAt && at <= Math.ceil(arrivedAt) + 1);
    if (departure) return departure;
  }
  return undefined;
}

/**
 * An address as it may be recorded.
 * @param {string} url
 */
function recordedAddress(url) {
  return /^(https?|file):$/.test(URL.parse(url)?.protocol ?? "") && !isBlocked(url) ? redact(url) : "";
}

/**
 * @param {number} tab
 * @param {number} at
 * @param {Pick<Draft, "op" | "value" | "capture" | "offer">} step
 */
async function post(tab, at, step) {
  const trail = trailOf(tab);
  const { offer, taken } = trail.accepted?.op === step.op ? trail.accepted : { offer: step.offer, taken: null };
  trail.accepted = null;
  const element = { target: null, role: "", name: "", caption: "" };
  if (state.recording)
    await outbox.post(state.recording.id, { type: "draft", tab, ...element, ...step, offer, taken }, at);
}
