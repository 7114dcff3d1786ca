// Answers the worker: it starts and stops the recording of this frame, and has it captured.

import { perform } from "./act/perform.js";
import { announcements } from "./capture/announcements.js";
import { captures } from "./capture/captures.js";
import { changes } from "./capture/changes.js";
import { introduceToParent } from "./capture/frames.js";
import { documentToken, randomId } from "./dom/identity.js";
import { offers } from "./overlay/offers.js";
import { overlay } from "./overlay/overlay.js";
import { pointing } from "./overlay/pointing.js";
import { listenWhileRecorded, onPageHide } from "./page-events.js";
import { secrets } from "./privacy/secrets.js";
import { runPendingReads } from "./record/after-handlers.js";
import { edits } from "./record/edits.js";
import { hovers } from "./record/hovers.js";
import { scrolls } from "./record/scrolls.js";
import { reportReactions } from "./record/steps.js";
import { unloadSnapshots } from "./record/unload-snapshots.js";
import { workerLink } from "./record/worker-link.js";

/** @type {Promise<unknown>} */
let lastReport = Promise.resolve();

/**
 * Tells the worker that the page has changed.
 * @param {boolean} seen false for a mere hint
 */
export function reportChange(seen) {
  lastReport = workerLink.send({ type: "changed", token: documentToken, at: Date.now(), seen });
}

/**
 * Starts or stops recording this frame.
 * @param {Assignment | null} assignment
 */
function assign(assignment) {
  if (workerLink.assignment && assignment?.session !== workerLink.assignment.session) onPageHide();
  if (assignment) secrets.configure(assignment);
  workerLink.assign(assignment);
  pointing.set(assignment?.pointingAt ?? null);
  listenWhileRecorded(assignment !== null);
  if (assignment) {
    changes.watch(document);
    announcements.watch((message, at) => workerLink.post({ type: "announcement", ...message }, randomId(), at));
    introduceToParent();
    changes.reset();
    changes.report(true);
    hovers.forget();
  } else {
    onPageHide();
    changes.stop();
    announcements.stop();
    captures.latest = null;
  }
}

/**
 * Finds out whether this frame is recorded, from storage if that can tell, and from the worker.
 * @param {number} arrivedAt when the tab turned to this page
 */
export async function begin(arrivedAt) {
  workerLink.assignment = undefined;
  const presumed = await workerLink.presumedAssignment(arrivedAt);
  if (workerLink.assignment !== undefined) return; // The worker got here first.
  if (presumed !== undefined) assign(presumed);
  if (presumed !== null) await greetWorker();
}

/** Asks the worker whether this frame is recorded. */
async function greetWorker() {
  assign((await workerLink.send({ type: "hello" }))?.result ?? null);
}

/**
 * Takes the overlay off the screen before a screenshot, and returns a capture of the page as JSON.
 * @param {boolean} unhurried
 */
async function observe(unhurried) {
  await changes.waitUntilQuiet();
  await overlay.suspend();
  if (!workerLink.assignment || !document.documentElement) return null;
  introduceToParent();
  const capture = captures.take({ unhurried, notesFading: true });
  const cost = Date.now() - capture.at;
  changes.reset();
  hovers.observed(capture);
  return JSON.stringify({ ...capture.data, repaints: changes.repaints, capturedAt: capture.at, cost }); // A string crosses to the worker in half the time.
}

/**
 * Returns what is on the screen after a screenshot, which tells whether the picture can be trusted.
 * @param {boolean} unhurried
 */
function confirmObservation(unhurried) {
  overlay.resume();
  if (!workerLink.assignment || !document.documentElement || captures.latest?.data.truncated) return null;
  const { token, look, viewport, secretBoxes, embeddings, truncated } = captures.take({ unhurried }).data;
  return truncated ? null : { token, look, viewport, secretBoxes, embeddings };
}

/** Resolves once the worker has heard of every change that the page has made so far. */
async function catchUp() {
  // Scroll and resize events wait for the next frame. A frame that is out of sight may never get one.
  await new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 100);
  });
  changes.flush();
  await lastReport;
}

/**
 * Carries out a message from the worker, and returns the answer.
 * @param {ToFrame} message
 */
export async function onWorkerMessage(message) {
  runPendingReads();
  switch (message.type) {
    case "secrets":
      if (workerLink.assignment && secrets.adopt(message.secrets)) changes.report(true);
      return null;
    case "reassign":
      workerLink.hasMetTask = true;
      await greetWorker();
      return true;
    case "observe":
      return observe(message.unhurried);
    case "confirm":
      return confirmObservation(message.unhurried);
    case "offer":
      return offers.present(workerLink.assignment ? message.offer : null);
    case "edits":
      return offers.showEdits(message.offer, message.values);
    case "traverse":
      return unloadSnapshots.traverse(message.by);
    case "boundary":
      if (message.at > Date.now()) {
        // The recording is stopping.
        scrolls.finish();
        reportReactions();
      }
      return edits.closeIfBefore(message.at);
    case "catchUp":
      return catchUp();
    case "run":
      if (workerLink.assignment) workerLink.assignment.isRunActive = message.isActive;
      return null;
    case "point":
      return pointing.set(workerLink.assignment ? message.name : null);
    case "leaveField":
      return edits.field?.blur();
    case "perform":
      return perform(message.offer, message.index, message.value);
  }
}
