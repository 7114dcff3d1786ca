// To save memory Chrome discards a tab in the background. It may give it a new id, and reloads it when it is next shown.

import { save, state } from "./state.js";

/**
 * Returns the id under which a tab joined the recording, which all its steps carry.
 * @param {number} tab
 */
export function firstIdOf(tab) {
  return state.recording?.firstTabIds?.[tab] ?? tab;
}

/**
 * Follows a recorded tab to its new id.
 * @param {number} removed
 * @param {number} added
 */
export function replaceTab(removed, added) {
  const { recording } = state;
  if (!recording?.tabs.includes(removed)) return;
  recording.tabs = recording.tabs.map((tab) => (tab === removed ? added : tab));
  recording.firstTabIds = { ...recording.firstTabIds, [added]: firstIdOf(removed) };
  if (recording.front === removed) recording.front = added;
  save();
}

/**
 * Notes that Chrome has unloaded a recorded tab.
 * @param {number} tab
 */
export function noteDiscarded(tab) {
  const { recording } = state;
  if (!recording?.tabs.includes(tab)) return;
  recording.discardedTabs = [...(recording.discardedTabs ?? []), tab];
  save();
}

/**
 * Notes that a tab has a page again, and returns whether it had been discarded.
 * @param {number} tab
 */
export function noteLoaded(tab) {
  const { recording } = state;
  if (!recording?.discardedTabs?.includes(tab)) return false;
  recording.discardedTabs = recording.discardedTabs.filter((other) => other !== tab);
  save();
  return true;
}
