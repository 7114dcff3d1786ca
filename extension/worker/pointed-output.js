// Has the server check what the user has pointed at, while they can still point again.

import { freshView } from "./fresh-view.js";
import { addOutput, awaitPointing, naming } from "./outputs.js";
import { notifyStateChanged, state } from "./state.js";
import { nodeFinder, wholePage } from "./views.js";
import { askServer } from "./workflows.js";

/**
 * Takes the element that the user has pointed at.
 * @param {number} tab
 * @param {Address | null} element null if they have given up
 */
export async function handlePointed(tab, element) {
  const [{ awaited }, { recording }, at] = [naming, state, Date.now()];
  awaitPointing(null);
  if (!awaited || !element || !recording) return;
  // It is listed at once, as the user's next step may come before the server's answer.
  const [earlier, output] = [recording.outputs, { ...awaited, ...element, at, step: null, summary: "" }];
  await addOutput(recording, output);
  try {
    output.summary = await summarize(tab, element, awaited.kind);
    await addOutput(recording, output);
  } catch (error) {
    if (output.step !== null) return;
    recording.outputs = earlier;
    naming.error = /** @type {Error} */ (error).message;
    notifyStateChanged();
  }
}

/**
 * Returns what the server reads at an element, in a few words. Rejects with a message for the user if it reads nothing.
 * @param {number} tab
 * @param {Address} element
 * @param {ListedOutput["kind"]} kind
 */
async function summarize(tab, element, kind) {
  const view = await freshView(tab);
  const page = view && wholePage(view);
  const node = page && nodeFinder(page.indices, view.frames)(element);
  if (!page || typeof node !== "number") throw new Error("That element could not be captured. Point at it again.");
  return (await askServer("output_checked", { type: "check_output", snapshot: page.snapshot, node, kind })).summary;
}
