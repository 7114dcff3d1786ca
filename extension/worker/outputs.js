// The outputs that the user names while recording. Only steps have pages, so each goes with the next step.

import { tellFrames } from "./frames.js";
import { notifyStateChanged, reportProblem, save, state } from "./state.js";

/** Holds the output that the user is about to point at, and why the last attempt failed. */
export const naming = {
  /** @type {Pick<ListedOutput, "name" | "kind"> | null} */
  awaited: null,
  error: "",
};

/**
 * Has the task's pages take the next click as pointing at an output, or no longer.
 * @param {typeof naming.awaited} output
 */
export function awaitPointing(output) {
  // As `InputName` in replay/dualvcr_replay/workflow/corrections.py. The server would refuse the whole step.
  if (output && !/^[\p{L}_][\p{L}\p{Nd}_]{0,39}$/u.test(output.name))
    throw new Error("An output's name has up to 40 letters, digits and underscores, and no digit first.");
  Object.assign(naming, { awaited: output, error: "" });
  for (const tab of state.recording?.tabs ?? []) tellFrames(tab, { type: "point", name: output?.name ?? null });
  notifyStateChanged();
}

/**
 * Lists an output, in the place of an earlier one of its name.
 * @param {Recording} recording
 * @param {ListedOutput} output
 */
export function addOutput(recording, output) {
  recording.outputs = [...(recording.outputs ?? []).filter(({ name }) => name !== output.name), output];
  return save();
}

/**
 * Returns the outputs that go with a new step: those that no step has, as after an Undo, and that are on its page.
 * @param {number} at the step's time
 * @param {(element: Address) => number | null} nodeOf
 * @param {string} step its id
 * @returns {Protocol.PointedOutput[]}
 */
export function takeOutputs(at, nodeOf, step) {
  return waitingOutputs().flatMap((output) => {
    const node = output.at <= at ? nodeOf(output) : null;
    if (node === null) return [];
    output.step = step;
    return [{ name: output.name, kind: output.kind, node }];
  });
}

/**
 * Notes that a step is gone, so that its outputs go with the next one.
 * @param {string} step
 */
export function releaseOutputs(step) {
  for (const output of state.recording?.outputs ?? []) if (output.step === step) output.step = null;
}

/** Tells of the outputs that were on no step's page. */
export function reportLostOutputs() {
  for (const { name } of waitingOutputs())
    reportProblem(`The output “${name}” left the page before the next step. Name it again in review.`);
}

function waitingOutputs() {
  return state.recording?.outputs?.filter(({ step }) => step === null) ?? [];
}
