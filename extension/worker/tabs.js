// Which tabs belong to the recording, and what happens in them outside their pages.

import { noteDiscarded, replaceTab } from "./discards.js";
import { reassign, tellFrames } from "./frames.js";
import {
  enqueueBrowserEvent,
  handleBeforeNavigate,
  handleCommitted,
  handleTabActivated,
  setFront,
} from "./navigations.js";
import { outbox } from "./outbox.js";
import { notePageLeft } from "./outcomes.js";
import { naming } from "./outputs.js";
import { known, learnSecrets } from "./redaction.js";
import { isRunActive } from "./run-state.js";
import { captureTabs } from "./single-capture.js";
import { hostOf, isBlocked, isRecorded, loaded, notifyStateChanged, reportProblem, save, state } from "./state.js";
import { forgetTab, historyOf } from "./tab-history.js";
import { watcherOf, watchers } from "./watcher.js";

/** Returns the tab that the user is looking at, or was before turning to one of the extension's own pages. */
export async function frontTab() {
  const [focused] = await chrome.tabs.query({ active: true, lastFocusedWindow: true });
  const others = (await chrome.tabs.query({})).sort((a, b) => (b.lastAccessed ?? 0) - (a.lastAccessed ?? 0));
  return [focused, ...others].find((tab) => tab && !(tab.url || tab.pendingUrl)?.startsWith(location.origin));
}

/**
 * Returns why nothing can be recorded at this address, or an empty string.
 * @param {string | undefined} url
 */
export function obstacleAt(url = "") {
  if (isBlocked(url)) return "This site is on your block list, so nothing on it is recorded.";
  const isOrdinary =
    /^(https?|file|blob):|^about:blank|^$/.test(url) && !url.startsWith("https://chromewebstore.google.com");
  return isOrdinary ? "" : "Chrome keeps extensions out of this page, so nothing on it is recorded.";
}

/**
 * Returns what a frame needs to record, or null if it is not recorded.
 * @param {chrome.runtime.MessageSender} sender
 * @returns {Assignment | null}
 */
export function assignmentFor({ tab, frameId, origin, url }) {
  const blocked = isBlocked(origin) || isBlocked(url) || (frameId !== 0 && isBlocked(tab?.url));
  if (tab?.id === undefined || !(isRecorded(tab.id) || captureTabs.has(tab.id)) || blocked) return null;
  const { selectors } = state.settings;
  return {
    session: state.recording?.id ?? "",
    tab: tab.id,
    selectors,
    isRunActive: isRunActive(),
    pointingAt: naming.awaited?.name ?? null,
    ...known,
  };
}

/**
 * Takes the secrets of a frame that has to do with the task, though it may not be recorded, and tells the task's tabs.
 * @param {chrome.tabs.Tab} tab
 * @param {KnownSecrets} secrets
 */
export async function handleSecrets({ id = -1, openerTabId = -1, url }, secrets) {
  const { recording } = state;
  if (recording?.status !== "recording" && recording?.status !== "paused") return;
  const { tabs } = recording;
  if (!tabs.includes(id) && !tabs.includes(openerTabId)) {
    const open = await chrome.tabs.query({});
    if (!open.some((tab) => tabs.includes(tab.id ?? -1) && hostOf(tab.url) === hostOf(url))) return;
  }
  const learning = learnSecrets(secrets);
  for (const tab of tabs) tellFrames(tab, { type: "secrets", secrets });
  await learning;
  if (recording.answer) await save(); // The answer on disk may hold one of them.
}

/**
 * Adds a tab to the recording.
 * @param {number} tab
 */
export async function adopt(tab) {
  if (!state.recording || state.recording.tabs.includes(tab)) return;
  state.recording.tabs.push(tab);
  await save();
  await reassign(tab);
}

/**
 * Returns an address without its query. A single-page app keeps its route in the path or in the fragment.
 * @param {string} url
 */
function pathOf(url) {
  return url.replace(/\?[^#]*/, "");
}

chrome.webNavigation.onBeforeNavigate.addListener((navigation) =>
  enqueueBrowserEvent(async () => handleBeforeNavigate(navigation)),
);

chrome.webNavigation.onCommitted.addListener(async (navigation) => {
  enqueueBrowserEvent(() => handleCommitted(navigation, false));
  await loaded;
  notifyStateChanged();
  if (navigation.frameId !== 0 || !isRecorded(navigation.tabId)) return;
  notePageLeft(navigation.tabId, navigation.timeStamp);
  watcherOf(navigation.tabId).suggestionController.outdate();
  watcherOf(navigation.tabId).scheduleView();
  if (obstacleAt(navigation.url)) reportProblem(obstacleAt(navigation.url));
});

for (const withinPage of [
  chrome.webNavigation.onHistoryStateUpdated,
  chrome.webNavigation.onReferenceFragmentUpdated,
]) {
  withinPage.addListener((navigation) => {
    const isNewPath =
      navigation.frameId === 0 && pathOf(navigation.url) !== pathOf(historyOf(navigation.tabId).url || navigation.url);
    if (isNewPath && isRecorded(navigation.tabId)) notePageLeft(navigation.tabId, navigation.timeStamp);
    enqueueBrowserEvent(() => handleCommitted(navigation, true));
    if (isRecorded(navigation.tabId)) watcherOf(navigation.tabId).scheduleView();
  });
}

// This fires for links and `window.open`, but not for a tab that the user opens for something else.
chrome.webNavigation.onCreatedNavigationTarget.addListener(async ({ sourceTabId, tabId }) => {
  await loaded;
  if (!isRecorded(sourceTabId)) return;
  enqueueBrowserEvent(async () => (await chrome.tabs.get(tabId)).active && setFront(tabId));
  await adopt(tabId);
});

chrome.tabs.onActivated.addListener(async ({ tabId }) => {
  const at = Date.now();
  await loaded;
  notifyStateChanged();
  if (!isRecorded(tabId)) return;
  enqueueBrowserEvent(() => handleTabActivated(tabId, at));
  watcherOf(tabId).scheduleView();
});

chrome.windows.onFocusChanged.addListener((windowId) => {
  const at = Date.now();
  notifyStateChanged();
  if (windowId === chrome.windows.WINDOW_ID_NONE) return;
  enqueueBrowserEvent(async () => {
    const [tab] = await chrome.tabs.query({ windowId, active: true });
    if (tab?.id !== undefined) await handleTabActivated(tab.id, at);
  });
});

/**
 * Drops the views, suggestions and history of a tab that has gone.
 * @param {number} tab
 */
async function stopWatching(tab) {
  await outbox.takeIn(); // The click that closed the tab still needs the tab's views.
  watchers.get(tab)?.suggestionController.withdraw();
  watchers.delete(tab);
  forgetTab(tab);
}

chrome.tabs.onReplaced.addListener(async (added, removed) => {
  await loaded;
  replaceTab(removed, added);
  enqueueBrowserEvent(() => stopWatching(removed));
});

chrome.tabs.onUpdated.addListener(async (tab, { discarded }) => {
  await loaded;
  if (discarded) noteDiscarded(tab);
});

chrome.tabs.onRemoved.addListener((tab) =>
  enqueueBrowserEvent(async () => {
    await stopWatching(tab);
    const { recording } = state;
    if (!recording?.tabs.includes(tab)) return;
    recording.tabs = recording.tabs.filter((other) => other !== tab);
    if (recording.front === tab) recording.front = null;
    await save();
  }),
);
