// Which tabs belong to the recording, and what happens in them outside their pages.

import { reassign } from "./frames.js";
import { captureTabs } from "./one-off.js";
import { outbox } from "./outbox.js";
import { announce, isBlocked, isRecorded, loaded, reportProblem, save, state } from "./state.js";
import { watcherOf, watchers } from "./watcher.js";

const MOST_SECRETS = 50;

/** @type {Map<string, string[]>} By origin. They live in memory alone, and go back only to that origin. */
export const knownSecrets = new Map();

/** The tab that the user is looking at, or was before turning to one of the extension's own pages. */
export async function frontTab() {
  const [focused] = await chrome.tabs.query({ active: true, lastFocusedWindow: true });
  const others = (await chrome.tabs.query({})).sort((a, b) => (b.lastAccessed ?? 0) - (a.lastAccessed ?? 0));
  return [focused, ...others].find((tab) => tab && !(tab.url || tab.pendingUrl)?.startsWith(location.origin));
}

/**
 * Why nothing can be recorded at this address, or nothing.
 * @param {string | undefined} url
 */
export function obstacleAt(url = "") {
  if (isBlocked(url)) return "This site is on your block list, so nothing on it is recorded.";
  const isOrdinary =
    /^(https?|file|blob):|^about:blank|^$/.test(url) && !url.startsWith("https://chromewebstore.google.com");
  return isOrdinary ? "" : "Chrome keeps extensions out of this page, so nothing on it is recorded.";
}

/**
 * @param {chrome.runtime.MessageSender} sender
 * @returns {Assignment | null}
 */
export function assignmentFor({ tab, frameId, origin, url }) {
  const blocked = isBlocked(origin) || isBlocked(url) || (frameId !== 0 && isBlocked(tab?.url));
  if (tab?.id === undefined || !(isRecorded(tab.id) || captureTabs.has(tab.id)) || blocked) return null;
  const secrets = knownSecrets.get(origin ?? "") ?? [];
  return { session: state.recording?.id ?? "", tab: tab.id, selectors: state.settings.selectors, secrets };
}

/**
 * @param {chrome.runtime.MessageSender} sender
 * @param {string[]} secrets
 */
export function learnSecrets({ origin }, secrets) {
  if (!origin || origin === "null") return;
  const others = (knownSecrets.get(origin) ?? []).filter(
    (known) => !secrets.some((secret) => secret.startsWith(known)),
  );
  knownSecrets.set(origin, [...secrets, ...others].slice(0, MOST_SECRETS));
}

/** @param {number} tab */
export async function adopt(tab) {
  if (!state.recording || state.recording.tabs.includes(tab)) return;
  state.recording.tabs.push(tab);
  await save();
  await reassign(tab);
}

/** @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} navigation */
async function noteJump({ tabId, frameId, url, transitionType, transitionQualifiers }) {
  await loaded;
  if (frameId !== 0 || !state.recording || !isRecorded(tabId)) return;
  const qualifiers = /** @type {string[]} */ (transitionQualifiers);
  const isEntered =
    qualifiers.includes("from_address_bar") || /^(typed|auto_bookmark|generated|keyword)$/.test(transitionType);
  const kind = qualifiers.includes("forward_back")
    ? "back_forward"
    : transitionType === "reload"
      ? "reload"
      : isEntered && "address";
  // Only frames can mask, so the parts of an address that hold secrets are left out.
  const address = URL.parse(url);
  const detail =
    address && /^https?:$/.test(address.protocol) && !isBlocked(url) ? address.origin + address.pathname : "";
  if (kind) await outbox.post(state.recording.id, { type: "event", kind, detail });
}

chrome.webNavigation.onCommitted.addListener(async (navigation) => {
  await noteJump(navigation);
  announce();
  if (navigation.frameId !== 0 || !isRecorded(navigation.tabId)) return;
  watcherOf(navigation.tabId).adviser.outdate();
  watcherOf(navigation.tabId).lookSoon();
  if (obstacleAt(navigation.url)) reportProblem(obstacleAt(navigation.url));
});

for (const withinPage of [
  chrome.webNavigation.onHistoryStateUpdated,
  chrome.webNavigation.onReferenceFragmentUpdated,
]) {
  withinPage.addListener(async (navigation) => {
    // Within a page, Chrome repeats how the page itself was reached. Only Back and Forward are news.
    if (/** @type {string[]} */ (navigation.transitionQualifiers).includes("forward_back")) await noteJump(navigation);
    if (isRecorded(navigation.tabId)) watcherOf(navigation.tabId).lookSoon();
  });
}

// This fires for links and `window.open`, but not for a tab that the user opens for something else.
chrome.webNavigation.onCreatedNavigationTarget.addListener(async ({ sourceTabId, tabId }) => {
  await loaded;
  if (isRecorded(sourceTabId)) await adopt(tabId);
});

chrome.tabs.onActivated.addListener(async ({ tabId }) => {
  await loaded;
  announce();
  if (isRecorded(tabId)) watcherOf(tabId).lookSoon();
});

chrome.windows.onFocusChanged.addListener(announce);

chrome.tabs.onRemoved.addListener(async (tab) => {
  await outbox.takeIn(); // The click that closed the tab still needs the tab's views.
  watchers.get(tab)?.adviser.withdraw();
  watchers.delete(tab);
  if (!state.recording?.tabs.includes(tab)) return;
  state.recording.tabs = state.recording.tabs.filter((each) => each !== tab);
  await save();
});
