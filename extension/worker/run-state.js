// The run of the workflow to which the task is bound. It is kept in session storage, which outlives the worker.

import { loaded, notifyStateChanged, state } from "./state.js";

/** @type {{ session: string, picked: string | null, isBound: boolean, run: WorkflowRun | null }} */
export const binding = { session: "", picked: null, isBound: false, run: null };

export const runLoaded = loaded.then(async () => {
  Object.assign(binding, (await chrome.storage.session.get("binding")).binding);
  // Whatever happened on the page while there was no worker went unseen, so the user decides whether to go on.
  if (binding.run && isRunActive()) {
    Object.assign(binding.run, { status: "stopped", message: "Chrome stopped the extension.", confirmed: null });
  }
});

/** Returns the run of the present recording, or null if its task is bound to no workflow. */
export function currentRun() {
  return binding.session === state.recording?.id ? binding.run : null;
}

/** Tells whether a run is performing steps, or is waiting for one to be confirmed. */
export function isRunActive() {
  const status = currentRun()?.status;
  return status === "running" || status === "confirming";
}

export function saveRun() {
  notifyStateChanged();
  return chrome.storage.session.set({ binding });
}
