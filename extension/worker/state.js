// What outlives the worker, which Chrome may stop at any moment: the settings, the task and its recording.

const MOST_PROBLEMS = 50;

export const state = {
  /** @type {Settings} */
  settings: { pairing: null, blind: false, selectors: [], blockedSites: [] },
  /** @type {Recording | null} */
  recording: null,
  /** @type {ListedTask | null} */
  listedTask: null,
};

/** Fires `change` whenever the panel has something new to show. */
export const news = new EventTarget();

export function announce() {
  news.dispatchEvent(new Event("change"));
}

/** Resolves once `state` holds what was stored. */
export const loaded = (async () => {
  Object.assign(state, await chrome.storage.local.get(Object.keys(state)));
  // A recording that release 0.1 began has neither.
  if (state.recording) state.recording = { ...{ front: null, answer: "" }, ...state.recording };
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

/** @param {Record<string, unknown>} alongside is written in the same transaction */
export async function save(alongside = {}) {
  announce();
  await chrome.storage.local.set({ ...state, ...alongside });
}

/**
 * Lists something that could not be captured or saved.
 * @param {string} text
 */
export function reportProblem(text) {
  const problems = state.recording?.problems ?? [];
  const known = problems.find((problem) => problem.text === text);
  if (known) known.count++;
  else if (problems.length < MOST_PROBLEMS) problems.push({ text, count: 1 });
  save().catch(() => {}); // The problem may be that nothing can be saved. The panel has it all the same.
}

/** @param {number | undefined} tab */
export function isRecorded(tab) {
  return state.recording?.status === "recording" && tab !== undefined && state.recording.tabs.includes(tab);
}

/** @param {string | undefined} url */
export function isBlocked(url) {
  const host = URL.parse(url ?? "")?.hostname ?? "";
  return state.settings.blockedSites.some((site) => host === site || host.endsWith(`.${site}`));
}
