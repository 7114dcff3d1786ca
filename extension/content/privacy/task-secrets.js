// Takes the secrets out of a task, and finds the field for each. The worker imports this too.

import { MASK } from "../../generated/constants.js";
import {
  hasPattern,
  isCardNumber,
  kindsIn,
  redactText,
  repeatPatterns,
  replaceSpans,
  SECRET_PATTERNS,
  secretSpans,
  splitWords,
  valueSpans,
} from "./detection.js";

/** @import { Span } from "./detection.js" */

const KIND_CONTEXT = 60;

/**
 * Takes the secrets out of a task.
 * @param {string} task
 * @returns {{ redacted: string, secrets: TaskSecret[] }}
 */
export function splitTask(task) {
  /** @type {Span[]} */
  const spans = [];
  for (const span of [...valueSpans(SECRET_PATTERNS.PASSWORD_WORDINGS, task), ...secretSpans(task)])
    if (spans.every(([start, end]) => span[1] <= start || end <= span[0])) spans.push(span);
  spans.sort((a, b) => a[0] - b[0]);
  const secrets = spans.map(([start, end], place) => {
    const value = task.slice(start, end);
    const before = task.slice(Math.max(spans[place - 1]?.[1] ?? 0, start - KIND_CONTEXT), start);
    const named = kindsIn(before).at(-1) ?? kindsIn(task.slice(end, end + KIND_CONTEXT))[0] ?? "password";
    const kind = isCardNumber(value.replace(/[\s-]/g, "")) ? "card" : named;
    return { value, kind, isNew: hasPattern(SECRET_PATTERNS.NEW_IN_TASK, before) };
  });
  const repeats = repeatPatterns(secrets.map(({ value }) => value));
  return { redacted: redactText(replaceSpans(task, spans), repeats), secrets: secrets.filter((s) => s.value !== MASK) };
}

/**
 * Chooses the task's secret that a field asks for, if it asks for one.
 * @param {TaskSecret[]} secrets
 * @param {string} fieldWords its type, and then its name
 */
export function secretFor(secrets, fieldWords) {
  const words = splitWords(fieldWords);
  const [named, wantsNew] = [kindsIn(words), hasPattern(SECRET_PATTERNS.NEW_IN_FIELD, words)];
  // A password field often takes a PIN or a key.
  const kinds = `${named}` === "password" ? ["key", "pin", "password"] : named.slice(named.at(-1) === "pin" ? 0 : -1);
  const kind = kinds.findLast((wanted) => secrets.some((secret) => secret.kind === wanted));
  const fitting = secrets.filter((secret) => secret.kind === kind);
  return (fitting.find(({ isNew }) => isNew === wantsNew) ?? fitting.at(0))?.value;
}
