// Performs the accepted suggestions that need no page: going back or forward, reloading, and changing address or tab.

import { askFrame } from "./frames.js";
import { state } from "./state.js";
import { historyOf } from "./tab-history.js";

/** @import { TabHistory } from "./tab-history.js" */

/** @type {Partial<Record<Op, (tab: number, url: string, otherTab?: number) => Promise<unknown>>>} */
export const NAVIGATIONS = {
  // The browser's own Back skips every page that only a script has used, as accepted suggestions do.
  BACK: (tab) => askFrame(tab, 0, { type: "traverse", by: -1 }),
  FORWARD: (tab) => askFrame(tab, 0, { type: "traverse", by: 1 }),
  RELOAD: (tab) => chrome.tabs.reload(tab),
  GOTO: (tab, url) => chrome.tabs.update(tab, { url }),
  SWITCH_TAB: (_tab, _url, otherTab) => chrome.tabs.update(otherTab, { active: true }),
};

/**
 * Carries out a suggestion that needs no page.
 * @param {number} tab
 * @param {NonNullable<TabHistory["accepted"]>} accepted
 * @param {string} value
 * @returns {Promise<string>} why it could not be done, or nothing
 */
export async function performNavigation(tab, accepted, value) {
  const recorded = await Promise.all((state.recording?.tabs ?? []).map((id) => chrome.tabs.get(id)));
  const other = recorded.find((candidate) => candidate.id !== tab && candidate.url === value)?.id;
  if (accepted.op === "SWITCH_TAB" && other === undefined)
    return "No recorded tab has that address, so nothing was done.";
  if (accepted.op === "GOTO" && !/^https?:$/.test(URL.parse(value)?.protocol ?? "")) {
    return "That is no web address, so nothing was done.";
  }
  historyOf(tab).accepted = accepted;
  try {
    await NAVIGATIONS[accepted.op]?.(tab, value, other);
    return "";
  } catch {
    historyOf(tab).accepted = null;
    return "The tab could not go there, so nothing was done.";
  }
}
