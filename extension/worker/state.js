// What outlives the worker, which Chrome may stop at any moment: the settings, the task and its recording.

import { splitTask } from "../content/privacy/task-secrets.js";
import { loadSecrets, redact } from "./redaction.js";

const MAX_PROBLEMS = 50;

export const state = {
  /** @type {Settings} */
  settings: { pairing: null, blind: false, selectors: [], blockedSites: [] },
  /** @type {Recording | null} */
  recording: null,
  /** @type {ListedTask | null} */
  listedTask: null,
};

/** Fires `change` whenever the panel has something new to show. */
export const stateEvents = new EventTarget();

export function notifyStateChanged() {
  stateEvents.dispatchEvent(new Event("change"));
}

/** Resolves once `state` holds what was stored. */
export const loaded = (async () => {
  Object.assign(state, await chrome.storage.local.get(Object.keys(state)));
  // A recording that release 0.1 began has neither.
  if (state.recording) state.recording = { ...{ front: null, answer: "" }, ...state.recording };
  await loadSecrets();
  /** @type {{ unredacted?: { answer: string, listedTask: ListedTask | null } }} */
  const { unredacted } = await chrome.storage.session.get("unredacted");
  if (unredacted) state.listedTask = unredacted.listedTask;
  if (unredacted && state.recording) state.recording.answer = unredacted.answer;
  // Each page leaves word there for the next.
  await chrome.storage.session.setAccessLevel({ accessLevel: "TRUSTED_AND_UNTRUSTED_CONTEXTS" });
  const { browserIsRunning } = await chrome.storage.session.get("browserIsRunning");
  if (!browserIsRunning && state.recording) {
    // The browser has restarted, and the old tab ids may now belong to other tabs.
    Object.assign(state.recording, { tabs: [], front: null });
    if (state.recording.status === "recording")
      Object.assign(state.recording, { status: "paused", stoppedAt: Date.now() });
    await save();
  }
  await chrome.storage.session.set({ browserIsRunning: true });
})();

/**
 * Writes the state to disk, redacted. The answer and the listed task stay whole in memory, as the user needs them.
 * @param {Record<string, unknown>} alongside is written in the same transaction
 */
export async function save(alongside = {}) {
  notifyStateChanged();
  const { recording, listedTask } = state;
  const redacted = {
    recording: recording && { ...recording, answer: redact(recording.answer) },
    listedTask: listedTask && { ...listedTask, task: splitTask(listedTask.task).redacted, url: redact(listedTask.url) },
  };
  await Promise.all([
    chrome.storage.local.set({ ...state, ...redacted, ...alongside }),
    chrome.storage.session.set({ unredacted: { answer: recording?.answer ?? "", listedTask } }),
  ]);
}

/**
 * Lists something that could not be captured or saved.
 * @param {string} text
 */
export function reportProblem(text) {
  const problems = state.recording?.problems ?? [];
  const known = problems.find((problem) => problem.text === text);
  if (known) known.count++;
  else if (problems.length < MAX_PROBLEMS) problems.push({ text, count: 1 });
  save().catch(() => {}); // The problem may be that nothing can be saved. The panel has it all the same.
}

/**
 * Tells whether the tab is being recorded now.
 * @param {number | undefined} tab
 */
export function isRecorded(tab) {
  return state.recording?.status === "recording" && tab !== undefined && state.recording.tabs.includes(tab);
}

/**
 * Tells whether the address is on a site that the user has blocked.
 * @param {string | undefined} url
 */
export function isBlocked(url) {
  return isAmong(hostOf(url), state.settings.blockedSites);
}

/**
 * Returns the host name of an address, or an empty string.
 * @param {string | undefined} url
 */
export function hostOf(url) {
  return URL.parse(url ?? "")?.hostname ?? "";
}

/**
 * Tells whether the host is one of the sites, or a subdomain of one.
 * @param {string} host
 * @param {string[]} sites
 */
export function isAmong(host, sites) {
  return sites.some((site) => host === site || host.endsWith(`.${site}`));
}
