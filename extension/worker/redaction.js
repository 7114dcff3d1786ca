// The secrets of the task under way, and the masking of text that no page has masked: the task, answers and addresses.
// They are kept in session storage, which outlives the worker and is never written to disk.

import "../generated/secret-patterns.js";
import { isNewerList, redactText, repeatPatterns, setSecretPatterns } from "../content/privacy/detection.js";
import { splitTask } from "../content/privacy/task-secrets.js";

setSecretPatterns(globalThis.dualvcrSecretPatterns);

/** @type {Pick<Assignment, "secrets" | "taskSecrets">} */
export const known = { secrets: {}, taskSecrets: [] };

export async function loadSecrets() {
  Object.assign(known, (await chrome.storage.session.get("known")).known);
}

/**
 * Forgets the last task's secrets, and takes those of a new one.
 * @param {string} task
 * @returns {Promise<string>} the task without them
 */
export async function beginSecrets(task) {
  const { redacted, secrets: taskSecrets } = splitTask(task);
  Object.assign(known, { taskSecrets, secrets: { task: taskSecrets.map(({ value }) => value) } });
  await chrome.storage.session.set({ known });
  return redacted;
}

/**
 * Adds the secrets that a frame has reported.
 * @param {KnownSecrets} secrets
 */
export function learnSecrets(secrets) {
  for (const [source, values] of Object.entries(secrets))
    if (isNewerList(values, known.secrets[source] ?? [])) known.secrets[source] = values;
  return chrome.storage.session.set({ known });
}

export function forgetSecrets() {
  Object.assign(known, { secrets: {}, taskSecrets: [] });
  return chrome.storage.session.remove(["known", "handover"]);
}

/**
 * Returns a text with every known or recognisable secret masked.
 * @param {string} text
 */
export function redact(text) {
  return createRedactor()(text);
}

/**
 * Returns a function that does what `redact` does, for many texts.
 * @returns {(text: string) => string}
 */
export function createRedactor() {
  const repeats = repeatPatterns(Object.values(known.secrets).flat());
  return (text) => redactText(text, repeats);
}
