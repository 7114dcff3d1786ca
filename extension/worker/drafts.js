// Completes a frame's draft into a step, with the other frames and the picture from before the action.

import { firstIdOf } from "./discards.js";
import { takeOutputs } from "./outputs.js";
import { stitch } from "./stitching.js";
import { nodeFinder, pictureFor } from "./views.js";

/** @import { Watcher } from "./watcher.js" */

const MAX_APPROACH_MS = 1500;

/**
 * Returns the step for a draft.
 * @param {Stamp & Draft} draft
 * @param {Watcher | undefined} watcher
 * @returns {Stamp & StepBody}
 */
export function completeDraft(draft, watcher) {
  const { capture, offer: _offer, taken: _taken, tab, approachedAt: _approachedAt, ...step } = draft;
  const { at } = step;
  const outcome = {}; // It tells the server that the step is watched. outcomes.js fills it later.
  if (!capture) {
    const warnings = ["The page from before an action could not be read."];
    return {
      ...step,
      type: "step",
      outcome,
      snapshot: null,
      picture: null,
      warnings,
      ...suggestionFeedback(draft, () => null),
    };
  }
  const earlier = watcher?.views.filter((view) => view.at <= at && view.frames.has(capture.token)) ?? [];
  const pictured = earlier.filter((view) => view.image);
  const hasFrames = !capture.isTop || capture.embeddings.length > 0;
  // Other frames can only come from a view, so with frames the newest view beats the best picture.
  const matching = hasFrames ? undefined : pictured.find((view) => view.looks.get(capture.token) === capture.look);
  const view = matching ?? (hasFrames ? earlier : pictured)[0];

  const frames = new Map([...(view?.frames ?? []), [capture.token, capture]]);
  const whole = stitch(capture.isTop || !view ? capture : view.top, frames);
  const isPlaced = capture.isTop || (view !== undefined && whole.indices.has(capture.token));
  const page = isPlaced ? whole : stitch(capture, frames);

  const onScreen = [...frames.values()].filter((frame) => page.onScreen.has(frame.token));
  const outdated =
    view && onScreen.some((frame) => frame !== capture && watcher?.changedBetween(frame.token, view, at));
  const picture = view && isPlaced ? pictureFor(view, onScreen) : null;
  if (picture && outdated) picture.fresh = false;

  const warnings = [
    page.snapshot.truncated && "The page was too large to capture whole. The target and its surroundings were kept.",
    page.skipped > 0 && "A frame in the page could not be captured.",
    !isPlaced && "Only the frame that was acted in could be captured, so boxes are relative to that frame.",
    outdated && "Another frame had changed since it was last captured.",
  ].filter((warning) => typeof warning === "string");

  const nodeOf = nodeFinder(page.indices, frames);
  const indices = /** @type {number[]} */ (page.indices.get(capture.token));
  const place = /** @type {(box: Rect) => Rect} */ (page.places.get(capture.token));
  /** @param {Point | null | undefined} point */
  const placed = (point) => point && /** @type {Point} */ (place([...point, 0, 0]).slice(0, 2));
  return {
    ...step,
    type: "step",
    outcome,
    snapshot: { ...page.snapshot, tab: firstIdOf(tab) },
    target: indices[step.target ?? -1] ?? null,
    destination: indices[step.destination ?? -1] ?? null,
    point: placed(step.point),
    drop_point: placed(step.drop_point),
    picture,
    warnings,
    outputs: takeOutputs(at, nodeOf, step.id),
    ...suggestionFeedback(draft, nodeOf),
  };
}

/**
 * Returns the draft with the page from just before the pointer's approach, if its target already stood in its place
 * then. Pages react to a pointer that comes near, too late for a new picture.
 * @param {Stamp & Draft} draft
 * @param {Watcher | undefined} watcher
 * @param {number} previousAt the time of the step before
 * @returns {Stamp & Draft}
 */
export function beforeApproach(draft, watcher, previousAt) {
  const { capture, target, point, approachedAt, at } = draft;
  if (!watcher || !capture || target === null || !point || !approachedAt || at - approachedAt > MAX_APPROACH_MS)
    return draft;
  const { token } = capture;
  const pictured = watcher.views.filter((view) => view.at <= at && view.image && view.looks.has(token));
  if (pictured.some((view) => view.looks.get(token) === capture.look)) return draft;

  const view = pictured.find((candidate) => candidate.startedAt > Math.max(previousAt, watcher.typedAt));
  const earlier = view?.frames.get(token);
  if (!view || !earlier || watcher.changedBetween(token, view, approachedAt - 1)) return draft;
  /** @param {number | null | undefined} node */
  const nodeThen = (node) => (typeof node === "number" ? earlier.keys.indexOf(capture.keys[node]) : null);
  const [x, y, width, height] = earlier.nodes[nodeThen(target) ?? -1]?.box ?? [0, 0, -1, -1];
  const stoodThere = x <= point[0] && point[0] <= x + width && y <= point[1] && point[1] <= y + height;
  if (!stoodThere || `${earlier.viewport}` !== `${capture.viewport}` || nodeThen(draft.destination) === -1)
    return draft;
  return { ...draft, capture: earlier, target: nodeThen(target), destination: nodeThen(draft.destination) };
}

/**
 * Returns what the model had offered, and what became of it.
 * @param {Pick<Draft, "offer" | "taken">} draft
 * @param {(element: Address) => number | null} nodeOf
 */
export function suggestionFeedback(draft, nodeOf) {
  const suggestions = (draft.offer?.suggestions ?? []).map((suggestion, index) => {
    const { key, text, op, value, score } = suggestion;
    return { node: key ? nodeOf(suggestion) : null, text, op, value, score, taken: index === draft.taken?.index };
  });
  return { model: draft.offer?.model ?? null, suggestions, feedback: feedbackOf(draft) };
}

/**
 * Returns what the user did with the suggestions.
 * @param {Pick<Draft, "offer" | "taken">} draft
 * @returns {Feedback}
 */
function feedbackOf({ offer, taken }) {
  if (taken) return taken.edited ? "edited" : "accepted";
  return offer?.shown && offer.suggestions.length ? "ignored" : "not_shown";
}
