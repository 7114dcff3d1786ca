// Finds the secrets in a text, as replay/dualvcr_replay/redaction/ does. It needs no page, so the worker loads it too.

import { MASK } from "../../generated/constants.js";

/** Matches the name or label of a field that takes a secret, after `splitWords`. */
export const SECRET_WORDS = new RegExp(
  [
    "pass ?(word|wd|wort|code|phrase)|^(user|new|old|login)? ?pass( ?\\d)?$|\\b(pwd?|pin)\\d?\\b",
    "kennwort|mot de passe|contraseña|senha|пароль|密码|パスワード",
    "(card|cc|credit) ?(number|num|no)\\b|credit ?card\\b|\\b(cvv|cvc|csc)\\d?\\b|security ?code|card ?exp",
    "\\b(t?otp|2 ?fa\\b|mfa)|one ?time ?(code|pin|key)|(verification|authenticat\\w+|auth|sms|recovery|backup) ?code",
    "\\d ?digit code|验证码|\\bssn\\b|social ?security|\\b(secret|token)( answer)?\\W*$|(api|access|private|secret) ?key",
  ].join("|"),
);
const MAY_HOLD_SECRET = /[=@\d]|\S{18}/;
const MAX_REPEAT_PATTERN_LENGTH = 500;

/** @typedef {[start: number, end: number]} Span */

/** @type {Map<string, RegExp>} Every frame loads this file, so a pattern is compiled only when it is needed. */
const compiledPatterns = new Map();
/** @type {SecretPatterns} */
export let SECRET_PATTERNS;
/** @type {RegExp | undefined} */
let keyKeywords;

/**
 * Sets the patterns, which every entry point must do first. They are large, so no bundle has a copy of them.
 * @param {SecretPatterns} patterns
 */
export function setSecretPatterns(patterns) {
  SECRET_PATTERNS = patterns;
}

/**
 * Returns the regular expression for a pattern, compiled once.
 * @param {string} source
 */
function compiledPattern(source, flags = "dgiu") {
  const pattern = compiledPatterns.get(source) ?? new RegExp(source, flags);
  compiledPatterns.set(source, pattern);
  return pattern;
}

/**
 * Tells whether the pattern occurs in the text.
 * @param {string} source
 * @param {string} text
 */
export function hasPattern(source, text) {
  return text.search(compiledPattern(source)) >= 0;
}

/**
 * Lists the matches without the copy of the pattern that `matchAll` makes.
 * @param {RegExp} pattern
 * @param {string} text
 */
export function matchesOf(pattern, text) {
  const found = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) found.push(match);
  return found;
}

/**
 * Returns where the secret of a match stands.
 * @param {RegExpExecArray} match
 * @returns {Span} of the group `value`, or else of the whole match
 */
export function spanOf(match) {
  return match.indices?.groups?.value ?? [match.index, match.index + match[0].length];
}

/**
 * Returns the spans that any of the patterns match.
 * @param {string[]} sources
 * @param {string} text
 */
export function valueSpans(sources, text) {
  return sources.flatMap((source) => matchesOf(compiledPattern(source), text).map(spanOf));
}

/**
 * Finds card numbers, API keys, tokens and labelled secrets. The spans may overlap.
 * @param {string} text
 * @returns {Span[]}
 */
export function secretSpans(text) {
  if (text.length < 6 || !MAY_HOLD_SECRET.test(text)) return [];
  return [
    ...valueSpans(SECRET_PATTERNS.SECRET_FORMATS, text),
    ...valueSpans(SECRET_PATTERNS.LABELLED_SECRETS, text),
    ...parameterSpans(text),
    ...cardSpans(text),
    ...apiKeySpans(text),
  ].filter((span) => text.slice(...span) !== MASK);
}

/**
 * Finds the values of URL parameters that hold secrets.
 * @param {string} text
 */
function parameterSpans(text) {
  const parameters = text.includes("=") ? SECRET_PATTERNS.URL_PARAMETERS : [];
  return parameters
    .flatMap((source) => matchesOf(compiledPattern(source), text))
    .filter(({ groups: { name, value } = {} }) => {
      const decoded = /[%+]/.test(value) ? (new URLSearchParams(`value=${value}`).get("value") ?? "") : value;
      const words = splitWords(name);
      const harmless = SECRET_PATTERNS.PARAMETER_RULES.find(([names]) => hasPattern(names, words))?.[1];
      if (harmless && !compiledPattern(`^(?:${harmless})$`, "u").test(decoded)) return true;
      // A value may hold a whole URL, with secrets of its own, behind percent escapes.
      return decoded !== value && secretSpans(decoded).length > 0;
    })
    .map(spanOf);
}

/**
 * Finds each stretch of whole digit groups that makes a card number. An expiry date may follow it directly.
 * @param {string} text
 */
function cardSpans(text) {
  return valueSpans([SECRET_PATTERNS.DIGIT_GROUPS], text).flatMap(([start, end]) => {
    const groups = matchesOf(/\d+/g, text.slice(start, end));
    return groups.flatMap((first, place) => {
      let digits = "";
      for (const last of groups.slice(place, place + 5)) {
        digits += last[0];
        if (isCardNumber(digits)) return [/** @type {Span} */ ([start + first.index, start + spanOf(last)[1]])];
        // Cards are written whole or in groups of four and more, unlike a list of small numbers.
        if (last[0].length < 4) break;
      }
      return [];
    });
  });
}

/**
 * Tells whether the digits have an issuer's first digit, a card's length and a valid Luhn checksum.
 * @param {string} digits
 */
export function isCardNumber(digits) {
  if (!/^[2-6]\d{13,18}$/.test(digits)) return false;
  const doubled = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
  const sum = [...digits].reverse().reduce((total, digit, i) => total + (i % 2 ? doubled[+digit] : +digit), 0);
  return sum % 10 === 0;
}

/**
 * Finds API keys by their formats.
 * @param {string} text
 */
function apiKeySpans(text) {
  if (!/\S{18}/.test(text)) return [];
  const [formats, lowered] = [SECRET_PATTERNS.KEY_FORMATS, text.toLowerCase()];
  keyKeywords ??= new RegExp(formats.flatMap(({ keywords }) => keywords.map(escapePattern)).join("|"));
  return (keyKeywords.test(lowered) ? formats : [])
    .filter(({ keywords }) => keywords.some((keyword) => lowered.includes(keyword)))
    .flatMap(({ pattern, ignoresCase }) => matchesOf(compiledPattern(pattern, ignoresCase ? "gi" : "g"), text))
    .map(spanOf);
}

/**
 * Tells whether a secret can be masked wherever it stands. The password "password" would take every label along.
 * @param {string} secret
 */
export function isDistinctive(secret) {
  const isLabel = valueSpans(Object.values(SECRET_PATTERNS.KINDS), secret).some(
    ([start, end]) => end - start === secret.length,
  );
  return secret !== MASK && !isLabel && hasPattern(SECRET_PATTERNS.DISTINCTIVE, secret);
}

/**
 * Makes the pattern of a known secret's repeats: in another case, with its digits in groups, or escaped for a URL.
 * @param {string} secret
 */
function repeatPattern(secret) {
  const start = secret.slice(0, MAX_REPEAT_PATTERN_LENGTH).toWellFormed();
  const spellings = [...start].map((character) => {
    const escaped = [...new TextEncoder().encode(character)].map((byte) => `%${byte.toString(16).padStart(2, "0")}`);
    if (/[a-z\d]/i.test(character)) return character;
    return `(?:${escapePattern(character)}|${escaped.join("")}${character === " " ? "|\\+|\\s" : ""})`;
  });
  const source = spellings.join(/^\d{6,}$/.test(secret) ? "[ -]?" : "");
  const rest = secret.length > start.length ? `[^]{0,${secret.length - start.length}}` : "";
  // A plain word in another case is more likely a part of the page.
  const flags = /^[a-z]+$/i.test(secret) ? "g" : "gi";
  return new RegExp(secret.length < 6 ? `(?<![a-z\\d])${source}(?![a-z\\d])` : source + rest, flags);
}

/**
 * Puts one mask in the place of each span, or of several that overlap.
 * @param {string} text
 * @param {Span[]} spans
 */
export function replaceSpans(text, spans) {
  let [masked, done] = ["", 0];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (start >= done) masked += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

/**
 * Masks the repeats of known secrets, and then whatever shows by its form or label to be a secret.
 * @param {string} text
 * @param {RegExp[]} repeats
 */
export function redactText(text, repeats) {
  const masked = repeats.reduce((sofar, pattern) => sofar.replace(pattern, MASK), text);
  const spans = secretSpans(masked);
  return spans.length ? replaceSpans(masked, spans) : masked;
}

/**
 * Tells whether a text ends in what may be the beginning of a card number.
 * @param {string} text
 */
export function endsInCardDigits(text) {
  return /(?<![\d+])[2-6](?:[ -]?\d){10,17}[ -]?$/.test(text.slice(-40));
}

/**
 * Makes the patterns of the secrets that can be masked everywhere.
 * @param {string[]} secrets
 * @returns {RegExp[]} longest first, as one secret may hold another
 */
export function repeatPatterns(secrets) {
  return [...new Set(secrets)]
    .filter(isDistinctive)
    .sort((a, b) => b.length - a.length)
    .map(repeatPattern);
}

/**
 * Tells whether a document's list of secrets is a later one than another. They travel by several routes, and only grow.
 * @param {string[]} values
 * @param {string[]} earlier
 */
export function isNewerList(values, earlier) {
  const keepsAll = earlier.every((old) => values.some((value) => value.startsWith(old)));
  return keepsAll && values.some((value) => !earlier.includes(value));
}

/**
 * Lists the kinds of secret that a text names, in the order in which each is last named.
 * @param {string} text
 */
export function kindsIn(text) {
  return Object.entries(SECRET_PATTERNS.KINDS)
    .map(([kind, source]) => ({ kind, end: valueSpans([source], text).at(-1)?.[1] ?? 0 }))
    .filter(({ end }) => end > 0)
    .sort((a, b) => a.end - b.end)
    .map(({ kind }) => kind);
}

/**
 * Splits an identifier into words: `accessToken` and `access_token` both become `access token`.
 * @param {string} name
 */
export function splitWords(name) {
  return name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[\s_.[\]-]+/g, " ")
    .toLowerCase();
}

/**
 * Escapes a text for use in a regular expression.
 * @param {string} text
 */
function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
