// A single capture outside any recording, for `dualvcr suggest`.

import { askFrames } from "./frames.js";
import { waitForScreenshotSlot } from "./screenshots.js";
import { takeView, wholePage } from "./views.js";

/** @type {Set<number>} The tabs being captured. */
export const captureTabs = new Set();

/**
 * Captures a tab's page and picture.
 * @param {number} tab
 * @returns {Promise<string>} JSON, which reaches the command line much faster than an object
 */
export async function capturePage(tab) {
  captureTabs.add(tab);
  try {
    await askFrames(tab, { type: "reassign" }, 30_000);
    let best = null;
    // Frames introduce themselves during the first look, and a page may still be moving.
    for (let attempt = 0; attempt < 2 && !(best?.picture?.fresh && !best.skipped); attempt++) {
      await waitForScreenshotSlot();
      const view = await takeView(tab, true);
      best = view ? wholePage(view) : best;
    }
    if (!best) throw new Error("the browser does not let extensions read this page");
    return JSON.stringify({ snapshot: best.snapshot, picture: best.picture });
  } finally {
    captureTabs.delete(tab);
    await askFrames(tab, { type: "reassign" });
  }
}
