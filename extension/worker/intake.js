// Every outbox entry passes here once: it is completed, listed for the panel, and outdates the suggestions.

import { beforeApproach, completeDraft } from "./drafts.js";
import { tellFrames } from "./frames.js";
import { noteChange, noteReaction } from "./outcomes.js";
import { releaseOutputs } from "./outputs.js";
import { hostOf, reportProblem, state } from "./state.js";
import { keepUnloadSnapshot } from "./tab-history.js";
import { watcherOf, watchers } from "./watcher.js";

/**
 * Returns the change to send for an outbox entry, or null if there is none.
 * @param {Entry} entry
 * @returns {Promise<Change | null>}
 */
export async function takeEntry(entry) {
  const recording = state.recording?.id === entry.session ? state.recording : null;
  const isReaction = entry.type === "announcement" || entry.type === "download" || entry.type === "state";
  const isCaptured = isReaction || entry.type === "draft" || entry.type === "departure";
  if (isCaptured && (!recording || (recording.status !== "recording" && entry.at > recording.stoppedAt))) return null;
  if (entry.type === "departure") {
    keepUnloadSnapshot(entry);
    return null;
  }
  if (isReaction) {
    noteReaction(entry);
    return null;
  }
  if (recording && /^(draft|revise|retract)$/.test(entry.type)) historyChanged(recording, entry);

  const change = entry.type === "draft" ? await completed(entry, recording) : entry;
  if (!recording) return change;
  list(recording, change, { hosts: hostsIn(entry), tab: entry.type === "draft" ? entry.tab : undefined });
  await noteChange(change);
  return change;
}

/**
 * Completes a draft, once the view that is being taken has arrived.
 * @param {Stamp & Draft} draft
 * @param {Recording | null} recording
 */
async function completed(draft, recording) {
  const watcher = watchers.get(draft.tab);
  await watcher?.pendingView;
  const previousAt = recording?.steps.findLast(({ at }) => at < draft.at)?.at ?? 0;
  return completeDraft(beforeApproach(draft, watcher, previousAt), watcher);
}

/**
 * Lists the hosts that a step shows or goes to, in case one is blocked later.
 * @param {Entry} entry
 */
function hostsIn(entry) {
  if (entry.type !== "draft") return [];
  const { capture, tab, op, value } = entry;
  const views = watchers.get(tab)?.views.filter(({ frames }) => frames.has(capture?.token ?? "")) ?? [];
  const frames = [capture, ...views.flatMap((view) => [...view.frames.values()])];
  const addresses = [...frames.map((frame) => frame?.url), op === "GOTO" || op === "SWITCH_TAB" ? value : ""];
  return [...new Set(addresses.map(hostOf))];
}

/**
 * Removes a step from the panel's list.
 * @param {string} id of a step that is gone
 */
export function unlist(id) {
  if (state.recording) state.recording.steps = state.recording.steps.filter((step) => step.id !== id);
}

/**
 * Ends open edits and renews the suggestions in all the recording's tabs.
 * @param {Recording} recording
 * @param {Entry} entry
 */
function historyChanged(recording, entry) {
  for (const tab of recording.tabs) {
    // Typing may go on after a scroll, in the same step.
    if (entry.type === "draft" && entry.op !== "SCROLL") tellFrames(tab, { type: "boundary", at: entry.at });
    if (entry.type === "revise") watcherOf(tab).typedAt = entry.at;
    watcherOf(tab).suggestionController.outdate();
    watcherOf(tab).scheduleView();
  }
}

/**
 * Applies a change to the panel's list of steps.
 * @param {Recording} recording
 * @param {Change} change
 * @param {Pick<ListedStep, "hosts" | "tab">} where
 */
function list(recording, change, where) {
  if (change.type === "step") {
    const { id, at, role, name, caption, op, value, message = "", feedback, model, warnings } = change;
    const picture = change.picture ? (change.picture.fresh ? "fresh" : "stale") : "missing";
    const press = { modifiers: change.modifiers, button: change.button, click_count: change.click_count };
    unlist(id);
    recording.steps.push({
      id,
      at,
      role,
      name,
      caption,
      op,
      value,
      message,
      feedback,
      model,
      picture,
      warnings,
      press,
      ...where,
    });
    recording.steps.sort((a, b) => a.at - b.at);
    warnings.forEach(reportProblem);
  } else if (change.type === "revise") {
    const step = recording.steps.find(({ id }) => id === change.step);
    if (step) step.value = change.value;
    if (step?.feedback === "accepted" && change.by_user) step.feedback = "edited";
  } else if (change.type === "retract") {
    unlist(change.step);
    releaseOutputs(change.step);
  }
}
