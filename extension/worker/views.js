// A view is a tab at one moment: every frame's capture, and a picture. Views are taken ahead of need,
// because a picture asked for at the click races the next paint, and nothing tells when it has lost.

import { askFrames } from "./frames.js";
import { coverSecrets, takeScreenshot } from "./screenshots.js";
import { isBlocked } from "./state.js";
import { stitch } from "./stitching.js";

const UNHURRIED_TIMEOUT_MS = 30_000;

/**
 * @typedef {object} View
 * @property {number} startedAt
 * @property {number} at when the last of it had been captured
 * @property {number} cost how long the page was kept busy, in milliseconds
 * @property {FrameCapture} top
 * @property {Map<string, FrameCapture>} frames by token
 * @property {Map<string, number>} frameIds by token
 * @property {string | null} image
 * @property {Map<string, number>} looks of the frames that held still while the picture was taken
 */

/**
 * Captures every frame of a tab, and takes a screenshot.
 * @param {number} tab
 * @param {View} [earlier] No picture is taken if this is given. Its own serves, if the tab still looks the same.
 * @returns {Promise<View | null>} null if the top frame cannot be read
 */
export async function takeView(tab, unhurried = false, earlier = undefined) {
  const startedAt = Date.now();
  const timeout = unhurried ? UNHURRIED_TIMEOUT_MS : undefined;
  const observed = await askFrames(tab, { type: "observe", unhurried }, timeout);
  /** @type {Map<number, FrameCapture>} */
  const captures = new Map(observed.flatMap(({ frameId, answer }) => (answer ? [[frameId, JSON.parse(answer)]] : [])));
  const top = captures.get(0);
  const cost = Math.max(0, ...[...captures.values()].map((capture) => capture.cost ?? 0));
  // Nobody knows what secrets lie in the part of a page that was left out.
  const screenshot = top && !top.truncated && !earlier ? await takeScreenshot(tab) : null;
  const at = Date.now();
  const confirmed = await askFrames(tab, { type: "confirm", unhurried }, timeout);
  // A site may have been blocked while its frames were answering.
  if (!top || [...captures.values()].some(({ url }) => isBlocked(url))) return null;

  /** @type {Map<string, FrameCapture>} */
  const steady = new Map();
  const looks = new Map();
  for (const { frameId, answer: after } of confirmed) {
    const before = captures.get(frameId);
    if (!before || !after || secretPlaces(before) !== secretPlaces(after)) continue;
    steady.set(before.token, before);
    if (before.look === after.look) looks.set(before.token, before.look);
  }
  const image =
    screenshot && steady.has(top.token)
      ? await coverSecrets(screenshot, top.viewport, stitch(top, steady).secretBoxes)
      : null;
  const frames = new Map([...captures.values()].map((capture) => [capture.token, capture]));
  const frameIds = new Map([...captures].map(([frameId, capture]) => [capture.token, frameId]));
  /** @param {FrameCapture} frame */
  const isUnchanged = ({ token, look, repaints }) =>
    earlier?.looks.get(token) === look && earlier.frames.get(token)?.repaints === repaints;
  const kept = earlier && [...frames.values()].every(isUnchanged) ? earlier.image : null;
  return { startedAt, at, cost, top, frames, frameIds, image: image ?? kept, looks };
}

/**
 * Returns the view's picture, which is fresh if it shows just what these captures describe.
 * @param {View} view
 * @param {FrameCapture[]} onScreen
 * @returns {Picture | null}
 */
export function pictureFor(view, onScreen) {
  const fresh = onScreen.every((frame) => view.looks.get(frame.token) === frame.look);
  return view.image ? { image: view.image, viewport: view.top.viewport, fresh } : null;
}

/**
 * Returns the view as a model gets it.
 * @param {View} view
 */
export function wholePage(view) {
  const page = stitch(view.top, view.frames);
  const onScreen = [...view.frames.values()].filter((frame) => page.onScreen.has(frame.token));
  return { ...page, picture: pictureFor(view, onScreen) };
}

/**
 * Returns a function that gives an element's index in a stitched snapshot, or null if it is not in it.
 * @param {Map<string, number[]>} indices of each frame's nodes in that snapshot
 * @param {Map<string, FrameCapture>} frames
 * @returns {(element: Address) => number | null}
 */
export function nodeFinder(indices, frames) {
  return ({ token, key }) => indices.get(token)?.[frames.get(token)?.keys.indexOf(key) ?? -1] ?? null;
}

/**
 * Returns a fingerprint of where the secrets are. If it changes during a screenshot, the covers could miss.
 * @param {Pick<FrameCapture, "token" | "viewport" | "secretBoxes" | "embeddings">} frame
 */
function secretPlaces({ token, viewport, secretBoxes, embeddings }) {
  return JSON.stringify([token, viewport, secretBoxes, embeddings.map(({ origin, scale }) => [origin, scale])]);
}
