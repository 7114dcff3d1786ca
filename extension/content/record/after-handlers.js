// What some keys and clicks meant shows only once the page's own handlers have run.
// A timer alone would do for an idle page. A busy one hands out the next gesture first, whose effects would be
// taken for this one's.

import { reportingErrors } from "./worker-link.js";

/** @type {(() => void)[]} */
const pendingReads = [];

/**
 * Calls a function after the page has handled the present event, and before the next gesture.
 * @param {() => void} read
 */
export function afterHandlers(read) {
  pendingReads.push(read);
  setTimeout(runPendingReads);
}

/** Calls the functions that are waiting for the page's handlers. */
export function runPendingReads() {
  for (const read of pendingReads.splice(0)) reportingErrors(read);
}
