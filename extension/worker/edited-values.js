// The values that the user has given to suggestions. The panel, the overlay and Accept all read them from here.

import { loaded, save, state } from "./state.js";

/** @type {Map<string, string>} By subject. */
const editedValues = new Map();

/** Tells the panel what came of the last Accept, which may have been the shortcut on the page. */
export const lastAccept = { at: 0, subject: "", error: "" };

/** Chrome may have stopped the worker while the panel still shows the values. */
export const editsLoaded = loaded.then(async () => {
  /** @type {{ editedValues?: [string, string][] }} */
  const stored = await chrome.storage.session.get("editedValues");
  for (const [subject, value] of stored.editedValues ?? []) editedValues.set(subject, value);
});

/**
 * Returns the user's value for a suggestion, or null. That of DONE is the task's answer.
 * @param {string} subject
 */
export function editOf(subject) {
  return (subject === "DONE" && state.recording?.answer) || (editedValues.get(subject) ?? null);
}

/**
 * Stores the user's value for a suggestion.
 * @param {string} subject
 * @param {string | null} value null for the suggested one
 */
export async function setEdit(subject, value) {
  const isAnswer = subject === "DONE";
  if (isAnswer && state.recording) state.recording.answer = value ?? "";
  // Of an answer, only the user's refusal of the suggested one is kept here.
  if (value === null || (isAnswer && value)) editedValues.delete(subject);
  else editedValues.set(subject, value);
  await Promise.all([chrome.storage.session.set({ editedValues: [...editedValues] }), save()]);
}

export function forgetEdits() {
  editedValues.clear();
  return chrome.storage.session.remove("editedValues");
}
