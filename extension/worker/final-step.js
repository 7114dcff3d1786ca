// A task ends in a DONE step, with the final page and the answer.

import { firstIdOf } from "./discards.js";
import { suggestionFeedback } from "./drafts.js";
import { askFrames } from "./frames.js";
import { keptPage } from "./last-page.js";
import { currentView } from "./navigations.js";
import { takeOutputs } from "./outputs.js";
import { redact } from "./redaction.js";
import { isRecorded } from "./state.js";
import { nodeFinder, wholePage } from "./views.js";
import { watcherOf } from "./watcher.js";

/**
 * Returns the DONE step.
 * @param {Recording} recording
 * @param {Pick<Draft, "offer" | "taken">} suggested
 * @returns {Promise<StepBody>}
 */
export async function finalStep(recording, suggested) {
  const tab = recording.front ?? recording.tabs.at(-1);
  const isOpen = tab !== undefined && isRecorded(tab);
  const live = isOpen ? await pageNow(tab) : null;
  const page = isOpen ? live : await keptPage(recording.id);
  const value = redact(recording.answer.trim().toWellFormed());
  const offer = suggested.offer ?? (isOpen ? watcherOf(tab).suggestionController.offer : null);
  const isLate = !isOpen && page !== null && page.at < (recording.steps.at(-1)?.at ?? 0);
  return {
    type: "step",
    op: "DONE",
    value,
    target: null,
    role: "",
    name: "",
    caption: "",
    outcome: {},
    snapshot: page && { ...page.snapshot, tab: tab && firstIdOf(tab) },
    picture: page?.picture ?? null,
    warnings: isLate ? ["The recording stopped before the page had answered the last action."] : [],
    outputs: live ? takeOutputs(Date.now(), live.nodeOf, "DONE") : [],
    ...suggestionFeedback({ offer, taken: suggested.taken }, () => null),
  };
}

/**
 * Returns the tab's page once its latest changes have been captured.
 * @param {number} tab
 */
async function pageNow(tab) {
  await askFrames(tab, { type: "catchUp" });
  await watcherOf(tab).upToDate();
  const view = currentView(tab);
  if (!view) return null;
  const page = wholePage(view);
  return { at: view.at, ...page, nodeOf: nodeFinder(page.indices, view.frames) };
}
