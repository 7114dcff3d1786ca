// Looks at a tab as it stands now, for a decision that must not rest on an older view.

import { askFrames } from "./frames.js";
import { currentView } from "./navigations.js";
import { watcherOf } from "./watcher.js";

/** @import { View } from "./views.js" */

/**
 * Returns a view of the tab that was begun after this call, or nothing if the page cannot be read or is being left.
 * @param {number} tab
 * @returns {Promise<View | undefined>}
 */
export async function freshView(tab) {
  const askedAt = Date.now();
  await askFrames(tab, { type: "catchUp" });
  watcherOf(tab).scheduleView(true);
  await watcherOf(tab).upToDate();
  const view = currentView(tab);
  return view && view.startedAt >= askedAt && !(await chrome.tabs.get(tab)).pendingUrl ? view : undefined;
}
