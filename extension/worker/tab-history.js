// Remembers where each tab has been, which tells what its next navigation means.

const UNLOAD_SNAPSHOTS_KEPT = 5;

/**
 * Holds what is known of a tab's navigations. The addresses are not masked, so they live in memory alone.
 * @typedef {object} TabHistory
 * @property {number} arrivedAt when it got to its present address
 * @property {string} url
 * @property {string} requested the address that was last asked for, before any redirect
 * @property {string[]} ahead the addresses that Forward leads to, nearest last
 * @property {(Stamp & UnloadSnapshot)[]} unloadSnapshots
 * @property {(Pick<Draft, "op" | "offer" | "taken">) | null} accepted the suggestion that is being carried out
 */

/** @type {Map<number, TabHistory>} */
const histories = new Map();

/**
 * Returns a tab's history, which is created on first use.
 * @param {number} tab
 */
export function historyOf(tab) {
  const history = histories.get(tab) ?? {
    arrivedAt: 0,
    url: "",
    requested: "",
    ahead: [],
    unloadSnapshots: [],
    accepted: null,
  };
  histories.set(tab, history);
  return history;
}

/**
 * Keeps an unload snapshot until its navigation is reported.
 * @param {Stamp & UnloadSnapshot} unloadSnapshot
 */
export function keepUnloadSnapshot(unloadSnapshot) {
  const history = historyOf(unloadSnapshot.tab);
  history.unloadSnapshots = [...history.unloadSnapshots.slice(-UNLOAD_SNAPSHOTS_KEPT), unloadSnapshot];
}

/**
 * Drops the history of a tab that has closed.
 * @param {number} tab
 */
export function forgetTab(tab) {
  histories.delete(tab);
}
