// Gives each request, announcement and download to the step that it followed, and sends the steps' outcomes.
// An event waits a moment first: its step may reach the worker later than it does, or be replaced by another.

import { MASK } from "../generated/constants.js";
import { browserEventsSettled } from "./navigations.js";
import { outbox } from "./outbox.js";
import { createRedactor, redact } from "./redaction.js";
import { fieldsOf, operationsOf } from "./request-fields.js";
import { hasKnownWords, keepBest, reduceFields, vocabularyOf } from "./request-reduction.js";
import { loaded, reportProblem, state } from "./state.js";

const ATTRIBUTION_DELAY_MS = 1000;
const AUTOSAVE_MS = 1500;
const RESPONSE_TIMEOUT_MS = 1000;
const STEPS_KEPT = 10;
const INPUTS_KEPT = 100;
const MAX = { requests: 20, operations: 20, announcements: 10, downloads: 20, backgroundEndpoints: 500 };
/** @type {Record<string, Protocol.SentRequest["kind"]>} By Chrome's type of resource. */
const KINDS = { main_frame: "form", sub_frame: "form", ping: "beacon", csp_report: "beacon" };

/** @typedef {Required<Protocol.Outcome>} Outcome */

/**
 * @typedef {object} RawRequest
 * @property {chrome.webRequest.OnBeforeRequestDetails} details
 * @property {number | null} status
 * @property {boolean} isRedirected whether it repeats the last form, which may have held a secret
 */

/**
 * Holds what is known of a recording's latest steps. It is redacted, and is kept in case Chrome stops the worker.
 * @typedef {object} Log
 * @property {string} session
 * @property {Record<string, Outcome>} outcomes by the step's id, oldest first
 * @property {{ step: string, at: number }[]} inputs when the user typed on in a step that had begun
 * @property {Record<string, number>} secretSentAt for a step with a masked value, when its tab next left the page
 * @property {string[]} backgroundEndpoints what the page sent before the first step
 */

/** @type {Log} */
let log = emptyLog("");
/** @type {{ at: number, apply: (recording: Recording) => unknown }[]} In memory alone, as requests are raw here. */
let waiting = [];
/** @type {Map<string, (status: number) => void>} By the id of a request that has no response yet. */
const unanswered = new Map();
/** @type {Set<string>} The steps whose outcomes are to be sent. */
const changed = new Set();
let lastRequestAt = 0;
let lastFormId = "";
let timer = 0;

/** @type {Promise<unknown>} */
let lastFlush = loaded.then(async () => {
  const { outcomeLog } = await chrome.storage.session.get("outcomeLog");
  if (outcomeLog && !log.session) log = /** @type {Log} */ (outcomeLog);
});
const logLoaded = lastFlush;

/**
 * Returns the log of a recording that has no step yet.
 * @param {string} session
 * @returns {Log}
 */
function emptyLog(session) {
  return { session, outcomes: {}, inputs: [], secretSentAt: {}, backgroundEndpoints: [] };
}

/**
 * Forgets the last recording.
 * @param {string} session of the new one
 */
export function beginOutcomes(session) {
  log = emptyLog(session);
  waiting = [];
  unanswered.clear();
  changed.clear();
  return saveLog();
}

/**
 * Follows a change of the recording: a new step gets an empty outcome, and typing prolongs its step.
 * @param {Change} change
 */
export async function noteChange(change) {
  await logLoaded;
  if (change.type === "step") {
    const empty = { requests: [], announcements: [], downloads: [], state: {} };
    log.outcomes = { ...Object.fromEntries(Object.entries(log.outcomes).slice(-STEPS_KEPT)), [change.id]: empty };
  } else if (change.type === "revise" && change.by_user) {
    log.inputs = [...log.inputs.slice(-INPUTS_KEPT), { step: change.step, at: change.at }];
  } else {
    return;
  }
  await saveLog();
}

/**
 * Takes what a frame has seen after a step.
 * @param {Stamp & Reaction} reaction
 */
export function noteReaction(reaction) {
  const { at } = reaction;
  if (reaction.type === "download") {
    noteDownload(reaction.name, at);
  } else if (reaction.type === "state") {
    enqueue(at, () => amend(reaction.step, (outcome) => Object.assign(outcome, { state: reaction.state })));
  } else {
    enqueue(at, (recording) => amend(stepAt(recording, at)?.id, (outcome) => addAnnouncement(outcome, reaction)));
  }
}

/**
 * Takes the name of a file that is being downloaded.
 * @param {string} name
 * @param {number} at
 */
export function noteDownload(name, at) {
  enqueue(at, (recording) =>
    amend(stepAt(recording, at)?.id, (outcome) => {
      const names = new Set([...outcome.downloads, redact(name).toWellFormed()]);
      outcome.downloads = [...names].slice(0, MAX.downloads);
    }),
  );
}

/**
 * Takes a request other than GET, HEAD or OPTIONS.
 * @param {chrome.webRequest.OnBeforeRequestDetails} details
 */
export function noteRequest(details) {
  /** @type {RawRequest} */
  const request = { details, status: null, isRedirected: details.requestId === lastFormId };
  lastRequestAt = details.timeStamp;
  unanswered.set(details.requestId, (status) => Object.assign(request, { status }));
  enqueue(details.timeStamp, (recording) => addRequest(recording, request));
  if (KINDS[details.type] !== "form") return;
  lastFormId = details.requestId;
  notePageLeft(details.tabId, details.timeStamp);
}

/**
 * Takes the status of a request's response.
 * @param {string} requestId
 * @param {number | null} status null if the request has failed
 */
export function noteStatus(requestId, status) {
  if (status !== null) unanswered.get(requestId)?.(status);
  unanswered.delete(requestId);
}

/** Tells whether a recorded request has no response yet. */
export function awaitsResponses() {
  return unanswered.size > 0;
}

/**
 * Notes that a tab has sent a form or navigated. Its later requests no longer carry what was typed before.
 * @param {number} tab
 * @param {number} at
 */
export function notePageLeft(tab, at) {
  enqueue(at, ({ steps }) => {
    for (const step of steps) {
      if (step.tab === tab && step.at <= at && step.value.includes(MASK)) log.secretSentAt[step.id] ??= at;
    }
  });
}

/**
 * Waits briefly for what the last step may still send, such as an autosave after typing, and for the responses.
 * @param {Recording} recording
 */
export async function awaitLastRequests(recording) {
  const last = stepAt(recording, Date.now());
  const savesBy = last && /^(TYPE|SELECT)$/.test(last.op) ? last.inputAt + AUTOSAVE_MS : 0;
  while (Date.now() < savesBy && lastRequestAt < (last?.inputAt ?? 0)) await pause();
  while (awaitsResponses() && Date.now() < lastRequestAt + RESPONSE_TIMEOUT_MS) await pause();
}

/**
 * Attributes the waiting events from before a time, and sends the outcomes that have changed.
 * @param {number} before
 */
export function flushOutcomes(before = Infinity) {
  lastFlush = lastFlush
    .then(() => flush(before))
    .catch((error) => reportProblem(`What followed a step could not be recorded (${error}).`));
  return lastFlush;
}

/**
 * Does the work of `flushOutcomes`, which lets one call run at a time.
 * @param {number} before
 */
async function flush(before) {
  await browserEventsSettled();
  await outbox.takeIn();
  const { recording } = state;
  const due = waiting.filter(({ at }) => at < before).sort((a, b) => a.at - b.at);
  waiting = waiting.filter(({ at }) => at >= before);
  if (waiting.length) flushSoon();
  if (recording?.id !== log.session) return;
  for (const { apply } of due) await apply(recording);
  await saveLog();
  for (const { id } of recording.steps) {
    const outcome = changed.delete(id) && log.outcomes[id];
    if (outcome) await outbox.post(recording.id, { type: "outcome", step: id, outcome });
  }
}

/** Schedules a flush, unless one is scheduled. */
function flushSoon() {
  if (timer) return;
  timer = setTimeout(() => {
    timer = 0;
    flushOutcomes(Date.now() - ATTRIBUTION_DELAY_MS);
  }, ATTRIBUTION_DELAY_MS / 2);
}

/**
 * Keeps an event until the steps before it have arrived.
 * @param {number} at
 * @param {(recording: Recording) => unknown} apply
 */
function enqueue(at, apply) {
  waiting.push({ at, apply });
  flushSoon();
}

/**
 * Returns the step with the latest input before a time. What happens after a pause follows no step from before it.
 * @param {Recording} recording
 * @param {number} time
 */
function stepAt({ steps, resumedAt = 0 }, time) {
  const inputs = [...steps.map(({ id, at }) => ({ step: id, at })), ...log.inputs]
    .filter(({ step, at }) => resumedAt <= at && at <= Math.ceil(time) && steps.some(({ id }) => id === step))
    .sort((a, b) => a.at - b.at);
  const input = inputs.at(-1);
  const step = steps.find(({ id }) => id === input?.step);
  return step && input && { ...step, inputAt: input.at };
}

/**
 * Changes a step's outcome, if the step is one of the latest, and has it sent if it now differs.
 * @param {string | undefined} step
 * @param {(outcome: Outcome) => unknown} change
 */
function amend(step = "", change) {
  const outcome = log.outcomes[step];
  if (!outcome) return;
  const before = JSON.stringify(outcome);
  change(outcome);
  if (JSON.stringify(outcome) !== before) changed.add(step);
}

/**
 * Adds a message to an outcome, unless it has the same one. If there are too many, alerts are kept first.
 * @param {Outcome} outcome
 * @param {Protocol.Announcement} announcement
 */
function addAnnouncement(outcome, { role, text: unredacted }) {
  const text = redact(unredacted); // Its frame may not have known every secret yet.
  if (outcome.announcements.some((known) => known.role === role && known.text === text)) return;
  const all = [...outcome.announcements, { role, text }];
  outcome.announcements = keepBest(all, MAX.announcements, (message) => message.role === "alert");
}

/**
 * Reduces a request, and adds it to the outcome of its step.
 * @param {Recording} recording
 * @param {RawRequest} raw
 */
async function addRequest(recording, raw) {
  const { method, type, requestId, timeStamp: at } = raw.details;
  const { origin, pathname } = new URL(raw.details.url);
  const [redactor, fields] = [createRedactor(), fieldsOf(raw.details)];
  const url = redactor(origin + pathname);
  const operations = operationsOf(fields).filter((name) => redactor(name) === name);
  // One address may serve both the page's polling and its writes, so the operations are part of the endpoint.
  const endpoint = [method, url, ...operations].join(" ");
  const earlier = recording.steps.filter((step) => step.at <= Math.ceil(at));
  if (!earlier.length)
    log.backgroundEndpoints = [...new Set([...log.backgroundEndpoints, endpoint])].slice(0, MAX.backgroundEndpoints);
  const step = stepAt(recording, at);
  if (!step || log.backgroundEndpoints.includes(endpoint)) return;

  const reduced = await reduceFields(fields, {
    step: step.id,
    vocabulary: vocabularyOf([recording.task, ...earlier.flatMap(({ value, name }) => [value, name])]),
    redact: redactor,
    mayHoldTypedSecret:
      raw.isRedirected || earlier.some(({ id, value }) => value.includes(MASK) && at <= (log.secretSentAt[id] ?? at)),
  });
  /** @type {Protocol.SentRequest} */
  const request = {
    method,
    url,
    kind: KINDS[type] ?? "script",
    fields: reduced,
    operations: operations.slice(0, MAX.operations),
    status: raw.status,
    delay: Math.max(Math.round(at - step.inputAt), 0),
  };
  amend(step.id, (outcome) => {
    const all = [...outcome.requests, request];
    outcome.requests = keepBest(all, MAX.requests, (sent) => sent.fields?.some(hasKnownWords) ?? false);
  });
  if (raw.status === null && unanswered.has(requestId)) awaitStatus(requestId, step.id, request);
}

/**
 * Sends a step's outcome again when a slow response arrives. This function is apart so as not to hold the raw body.
 * @param {string} requestId
 * @param {string} step
 * @param {Protocol.SentRequest} request
 */
function awaitStatus(requestId, step, request) {
  unanswered.set(requestId, (status) => {
    amend(step, () => Object.assign(request, { status }));
    flushOutcomes(Date.now() - ATTRIBUTION_DELAY_MS);
  });
}

/** Writes the log to session storage, which is never on disk. */
function saveLog() {
  return chrome.storage.session.set({ outcomeLog: log });
}

/** Resolves after one interval of polling. */
function pause() {
  return new Promise((resolve) => setTimeout(resolve, 25));
}
