// Finds the secrets in a text, as replay/dualvcr_replay/redaction/ does. It needs no page, so the worker loads it too.

const MASK = "[masked]";
const MAY_HOLD_SECRET = /[=@\d]|\S{18}/;
const KIND_CONTEXT = 60;
const LONGEST_REPEAT_PATTERN = 500;

/** @typedef {[start: number, end: number]} Span */

/** @type {Map<string, RegExp>} Every frame loads this file, so a pattern is compiled only when it is needed. */
const compiledPatterns = new Map();
/** @type {RegExp | undefined} */
let keyKeywords;

/** @param {string} source */
function compiledPattern(source, flags = "dgiu") {
  const pattern = compiledPatterns.get(source) ?? new RegExp(source, flags);
  compiledPatterns.set(source, pattern);
  return pattern;
}

/**
 * @param {string} source
 * @param {string} text
 */
function hasPattern(source, text) {
  return text.search(compiledPattern(source)) >= 0;
}

/**
 * Lists the matches without the copy of the pattern that `matchAll` makes.
 * @param {RegExp} pattern
 * @param {string} text
 */
function matchesOf(pattern, text) {
  const found = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) found.push(match);
  return found;
}

/**
 * @param {RegExpExecArray} match
 * @returns {Span} of the group `value`, or else of the whole match
 */
function spanOf(match) {
  return match.indices?.groups?.value ?? [match.index, match.index + match[0].length];
}

/**
 * @param {string[]} sources
 * @param {string} text
 */
function valueSpans(sources, text) {
  return sources.flatMap((source) => matchesOf(compiledPattern(source), text).map(spanOf));
}

/**
 * Finds card numbers, API keys, tokens and labelled secrets. The spans may overlap.
 * @param {string} text
 * @returns {Span[]}
 */
function secretSpans(text) {
  if (text.length < 6 || !MAY_HOLD_SECRET.test(text)) return [];
  return [
    ...valueSpans(SECRET_PATTERNS.SECRET_FORMATS, text),
    ...valueSpans(SECRET_PATTERNS.LABELLED_SECRETS, text),
    ...parameterSpans(text),
    ...cardSpans(text),
    ...apiKeySpans(text),
  ].filter((span) => text.slice(...span) !== MASK);
}

/** @param {string} text */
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
 * Whether the digits have an issuer's first digit, a card's length and a valid Luhn checksum.
 * @param {string} digits
 */
function isCardNumber(digits) {
  if (!/^[2-6]\d{13,18}$/.test(digits)) return false;
  const doubled = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
  const sum = [...digits].reverse().reduce((total, digit, i) => total + (i % 2 ? doubled[+digit] : +digit), 0);
  return sum % 10 === 0;
}

/** @param {string} text */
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
 * Whether a secret can be masked wherever it stands. The password "password" would take every label along.
 * @param {string} secret
 */
function isDistinctive(secret) {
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
  const start = secret.slice(0, LONGEST_REPEAT_PATTERN).toWellFormed();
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
function replaceSpans(text, spans) {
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
function redactText(text, repeats) {
  const masked = repeats.reduce((sofar, pattern) => sofar.replace(pattern, MASK), text);
  const spans = secretSpans(masked);
  return spans.length ? replaceSpans(masked, spans) : masked;
}

/**
 * Whether a text ends in what may be the beginning of a card number.
 * @param {string} text
 */
function endsInCardDigits(text) {
  return /(?<![\d+])[2-6](?:[ -]?\d){10,17}[ -]?$/.test(text.slice(-40));
}

/**
 * Takes the secrets out of a task.
 * @param {string} task
 * @returns {{ redacted: string, secrets: TaskSecret[] }}
 */
function splitTask(task) {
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
 * @param {string[]} secrets
 * @returns {RegExp[]} longest first, as one secret may hold another
 */
function repeatPatterns(secrets) {
  return [...new Set(secrets)]
    .filter(isDistinctive)
    .sort((a, b) => b.length - a.length)
    .map(repeatPattern);
}

/**
 * Whether a document's list of secrets is a later one than another. They travel by several routes, and only grow.
 * @param {string[]} values
 * @param {string[]} earlier
 */
function isNewerList(values, earlier) {
  const keepsAll = earlier.every((old) => values.some((value) => value.startsWith(old)));
  return keepsAll && values.some((value) => !earlier.includes(value));
}

/**
 * Chooses the task's secret that a field asks for, if it asks for one.
 * @param {TaskSecret[]} secrets
 * @param {string} fieldWords its type, and then its name
 */
function secretFor(secrets, fieldWords) {
  const words = splitWords(fieldWords);
  const [named, wantsNew] = [kindsIn(words), hasPattern(SECRET_PATTERNS.NEW_IN_FIELD, words)];
  // A password field often takes a PIN or a key.
  const kinds = `${named}` === "password" ? ["key", "pin", "password"] : named.slice(named.at(-1) === "pin" ? 0 : -1);
  const kind = kinds.findLast((each) => secrets.some((secret) => secret.kind === each));
  const fitting = secrets.filter((secret) => secret.kind === kind);
  return (fitting.find(({ isNew }) => isNew === wantsNew) ?? fitting.at(0))?.value;
}

/**
 * Lists the kinds of secret that a text names, in the order in which each is last named.
 * @param {string} text
 */
function kindsIn(text) {
  return Object.entries(SECRET_PATTERNS.KINDS)
    .map(([kind, source]) => ({ kind, end: valueSpans([source], text).at(-1)?.[1] ?? 0 }))
    .filter(({ end }) => end > 0)
    .sort((a, b) => a.end - b.end)
    .map(({ kind }) => kind);
}

/**
 * `accessToken` and `access_token` both become `access token`.
 * @param {string} name
 */
function splitWords(name) {
  return name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[\s_.[\]-]+/g, " ")
    .toLowerCase();
}

/** @param {string} text */
function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

// The worker loads this as a module, whose declarations are its own.
if (location.protocol === "chrome-extension:")
  Object.assign(globalThis, { isNewerList, redactText, repeatPatterns, secretFor, splitTask });
