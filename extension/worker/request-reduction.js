// Reduces a request's fields to what its episode tells anyway. docs/protocol.md gives the rules.

import { hasPattern, SECRET_PATTERNS, SECRET_WORDS, splitWords } from "../content/privacy/detection.js";
import { MASK, UNKNOWN_WORDS } from "../generated/constants.js";

/** @import { Field } from "./request-fields.js" */

const MAX_FIELDS = 100;
const MAX_WORDS = 200;
const MAX_NAME_LENGTH = 200;
const MAX_VALUE_LENGTH = 20_000;
const MAX_DIGESTED_WORDS = 3;

/**
 * @typedef {object} Context
 * @property {string} step the id of the step, which salts the digests
 * @property {Set<string>} vocabulary
 * @property {(text: string) => string} redact
 * @property {boolean} mayHoldTypedSecret whether a masked value has been typed that the page may not have sent yet
 */

/**
 * Splits a text into words, as `request_words` in replay/dualvcr_replay/redaction/outcomes.py does.
 * @param {string} text
 * @returns {string[]}
 */
function wordsOf(text) {
  const folded = text.normalize("NFKC").toLowerCase();
  return folded.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

/**
 * Returns the words that a request may keep.
 * @param {string[]} texts the redacted task, and the values and element names of the steps
 */
export function vocabularyOf(texts) {
  return new Set(texts.flatMap(wordsOf)).difference(new Set(wordsOf(MASK)));
}

/**
 * Tells whether a field has kept any word.
 * @param {Protocol.SentField} field
 */
export function hasKnownWords({ words }) {
  return Boolean(words) && words !== UNKNOWN_WORDS;
}

/**
 * Reduces a request's fields. If there are too many, those with known words are kept first.
 * @param {Field[]} fields
 * @param {Context} context
 */
export function reduceFields(fields, context) {
  /** @type {(field: Field) => boolean} */
  const hasKnown = ([, value]) =>
    wordsOf(value.slice(0, MAX_VALUE_LENGTH)).some((word) => context.vocabulary.has(word));
  return Promise.all(keepBest(fields, MAX_FIELDS, hasKnown).map((field) => reduceField(field, context)));
}

/**
 * Returns at most `count` of the items in their order, choosing the preferred ones first.
 * @template Item
 * @param {Item[]} items
 * @param {number} count
 * @param {(item: Item) => boolean} isPreferred
 */
export function keepBest(items, count, isPreferred) {
  if (items.length <= count) return items;
  const kept = new Set([...new Set([...items.filter(isPreferred), ...items])].slice(0, count));
  return items.filter((item) => kept.has(item));
}

/**
 * Reduces one field to its name, its known words, and perhaps a digest of the others.
 * @param {Field} field
 * @param {Context} context
 * @returns {Promise<Protocol.SentField>}
 */
async function reduceField([rawName, rawValue], { step, vocabulary, redact, mayHoldTypedSecret }) {
  const name = redact(rawName.slice(0, MAX_VALUE_LENGTH)).slice(0, MAX_NAME_LENGTH).toWellFormed();
  const value = rawValue.slice(0, MAX_VALUE_LENGTH);
  if (value && (namesSecret(name) || redact(value) !== value)) return { name, words: UNKNOWN_WORDS, digest: null };

  const all = wordsOf(value).slice(0, MAX_WORDS);
  const unknown = all.filter((word) => !vocabulary.has(word));
  const marked = all.map((word) => (vocabulary.has(word) ? word : UNKNOWN_WORDS));
  const words = marked.filter((word, index) => word !== UNKNOWN_WORDS || marked[index - 1] !== word).join(" ");
  const isFew = unknown.length > 0 && unknown.length <= MAX_DIGESTED_WORDS && !/\p{N}/u.test(unknown.join());
  const hasDigest = isFew && !mayHoldTypedSecret && !isSecretParameter(name, value, redact);
  return { name, words, digest: hasDigest ? await digestOf(`${step}\n${unknown.join(" ")}`) : null };
}

/**
 * Tells whether a field's name speaks of a password, a card, a token or the like.
 * @param {string} name
 */
function namesSecret(name) {
  const words = splitWords(name).trim();
  return SECRET_WORDS.test(words) || hasPattern(SECRET_PATTERNS.NAMES_A_SECRET, words);
}

/**
 * Tells whether the field would be masked as a parameter of a URL, as a `session` or a `nonce` is.
 * @param {string} name
 * @param {string} value
 * @param {Context["redact"]} redact
 */
function isSecretParameter(name, value, redact) {
  const query = `/?${new URLSearchParams([[name, value]])}`;
  return redact(query) !== query;
}

/**
 * Returns the first 16 hex digits of a text's SHA-256.
 * @param {string} text
 */
async function digestOf(text) {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)), 0, 8);
  return [...hash].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
