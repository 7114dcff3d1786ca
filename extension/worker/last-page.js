// The latest look at the recording is kept on disk. It is the final page if the browser is closed, or the task paused.

import { wholePage } from "./views.js";

/** @import { View } from "./views.js" */

const KEY = "lastPage";

/**
 * Stores a view as the recording's last page.
 * @param {string} session
 * @param {View} view
 */
export function keepPage(session, view) {
  const { snapshot, picture } = wholePage(view);
  // If the disk is full, the outbox will say so.
  chrome.storage.local.set({ [KEY]: JSON.stringify({ session, at: view.at, snapshot, picture }) }).catch(() => {});
}

/**
 * Returns the recording's last page, if one is stored.
 * @param {string} session
 * @returns {Promise<{ at: number, snapshot: Snapshot, picture: Picture | null } | null>}
 */
export async function keptPage(session) {
  const page = JSON.parse(/** @type {string | undefined} */ ((await chrome.storage.local.get(KEY))[KEY]) ?? "null");
  return page?.session === session ? page : null;
}

export function forgetPage() {
  return chrome.storage.local.remove(KEY);
}
