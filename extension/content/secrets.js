// Finds secrets and masks them. Every string passes through here before it leaves its frame.

const MASK = "[masked]";

const SECRET_AUTOCOMPLETE = /\b(cc-(number|csc|exp)|one-time-code|(current|new)-password)/i;
const SECRET_WORDS = new RegExp(
  [
    "pass ?(word|wd|wort|code|phrase)|^(user|new|old|login)? ?pass( ?\\d)?$|\\b(pwd?|pin)\\d?\\b",
    "kennwort|mot de passe|contraseña|senha|пароль|密码|パスワード",
    "(card|cc|credit) ?(number|num|no)\\b|credit ?card\\b|\\b(cvv|cvc|csc)\\d?\\b|security ?code|card ?exp",
    "\\b(t?otp|2 ?fa\\b|mfa)|one ?time ?(code|pin|key)|(verification|authenticat\\w+|auth|sms|recovery|backup) ?code",
    "\\d ?digit code|验证码|\\bssn\\b|social ?security|\\b(secret|token)( answer)?\\W*$|(api|access|private|secret) ?key",
  ].join("|"),
);
const SECRET_PARAMETER = new RegExp(
  "token|secret|passw|credential|signature|sess(ion)? ?id|(api|access) ?key|\\botp|csrf|xsrf|saml|assertion|authoriz|" +
    "\\b(pass|pwd?|pin|otp|code|key|auth|jwt|sig|sid|session|state|nonce|ticket|hash|cvv|cvc)\\b",
);
// A value may hold another URL, so its end is looked for in two ways.
const URL_PARAMETERS = [/([?&#;])([^=?&#;\s]{1,60})=([^&#\s]+)/g, /([?&#;])([^=?&#;\s]{1,60})=([^&#;?\s]+)/g];
const URL_CREDENTIALS = /(:\/\/)[^/\s@]{1,200}@/g;
const WEB_TOKEN = /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g;
const DIGIT_GROUPS = /(?<![\w.])\d(?:(?:\s+|-)?\d){13,}/g;
const WORTH_A_LOOK = /[=@]|eyJ|\d(?:(?:\s+|-)?\d){13}/;
const RANDOM_LOOKING = /^(?=.*\d)(?=.*[a-z])(?=.*[a-z\d]{12})[\w+/=.:-]{16,}$/i;

// Replacing a short secret everywhere would damage unrelated text, and the gaps would give it away.
const SHORTEST_REPLACED = 6;

const LONGEST_KEY = 6;
const FEWEST_KEYS = 3;
const KEYS_OF_A_KEYPAD = 9;

class Secrets {
  /** @type {WeakSet<Element>} A field stays secret when "show password" changes its type. */
  #fields = new WeakSet();
  /** @type {WeakMap<Element, string>} What a field held when it was last found to be no secret. */
  #harmless = new WeakMap();
  /** @type {string[]} Longest first. */
  #values = [];
  /** @type {Set<string>} Those of the values that the page has been seen to repeat. */
  #repeated = new Set();
  /** @type {Set<string>} Those of the values that frames have told each other, unlike most pages' own tokens. */
  #shared = new Set();
  /** @type {Set<string>} "Show password" may also put a new field in the old one's place. */
  #identities = new Set();
  #selector = "";

  /** Called when a new value is learned. */
  onLearn = () => {};

  get values() {
    return this.#values;
  }

  get shared() {
    return this.#values.filter((value) => this.#shared.has(value));
  }

  /** @param {Assignment} assignment */
  configure(assignment) {
    this.#selector = assignment.selectors.join();
    this.adopt(assignment.secrets);
  }

  /** @param {string[]} values learned in another frame or page */
  adopt(values) {
    for (const value of values) {
      this.#remember(value);
      this.#shared.add(value);
    }
  }

  /**
   * Whether the user's own selectors hide this element and all inside it.
   * @param {Element} element
   */
  isHiddenByUser = (element) => this.#selector !== "" && matches(element, this.#selector);

  /** @param {Element} element */
  liesInHidden = (element) => this.#selector !== "" && lineage(element).some(this.isHiddenByUser);

  /**
   * What a step names for a press on this element. Which key of a hidden keypad was pressed would spell the PIN.
   * @param {Element} element
   */
  targetFor(element) {
    const hidden = this.#selector && !fieldOf(element) && lineage(element).findLast(this.isHiddenByUser);
    if (!hidden) return element;
    // The selector may name each key, and not the keypad.
    const holders = mayBeKey(hidden) ? lineage(hidden).slice(1, 4) : [];
    const keypad = holders.find((each) => each.querySelectorAll(this.#selector).length >= KEYS_OF_A_KEYPAD);
    return keypad ?? (mayBeKeypad(hidden) ? hidden : element);
  }

  /** @param {Element} field */
  markSecret(field) {
    this.#fields.add(field);
  }

  /**
   * Whether the field's value is a secret. If it is, it will also be masked wherever the page repeats it.
   * @param {HTMLElement} field
   */
  inspect(field) {
    if (field instanceof HTMLInputElement && field.type === "hidden") {
      if (RANDOM_LOOKING.test(field.value)) this.#remember(field.value);
      return true;
    }
    if (!this.#fields.has(field) && !this.#looksSecret(field) && !this.liesInHidden(field)) return false;
    this.#fields.add(field);
    if (identityOf(field)) this.#identities.add(identityOf(field));
    if (!(field instanceof HTMLSelectElement) && this.#remember(fieldValue(field))) this.onLearn();
    return true;
  }

  /**
   * A field's value as it may be recorded.
   * @param {HTMLElement} field
   * @param {string} value
   * @param {boolean} unfinished whether the user may still be typing it
   */
  maskValue(field, value, unfinished) {
    const isSecret = this.inspect(field) || (unfinished && this.#mayBecomeSecret(value));
    return isSecret && value ? MASK : this.mask(value);
  }

  /**
   * The text that was given to a prompt box, as it may be recorded.
   * @param {string} question
   * @param {string} answer
   */
  maskAnswer(question, answer) {
    if (!answer || !SECRET_WORDS.test(splitWords(question))) return this.mask(answer);
    if (this.#remember(answer)) this.onLearn();
    return MASK;
  }

  /** @param {string} text */
  mask(text) {
    let masked = text;
    for (const value of this.#values) {
      if (!masked.includes(value)) continue;
      masked = masked.replaceAll(value, MASK);
      this.#repeated.add(value);
    }
    if (!WORTH_A_LOOK.test(masked)) return masked;
    for (const pattern of URL_PARAMETERS) {
      masked = masked.replace(pattern, (whole, mark, name, value) =>
        this.#isSecretParameter(name, value) ? `${mark}${name}=${MASK}` : whole,
      );
    }
    return masked
      .replace(URL_CREDENTIALS, `$1${MASK}@`)
      .replace(WEB_TOKEN, MASK)
      .replace(DIGIT_GROUPS, maskCardNumbers);
  }

  /**
   * @param {string} name
   * @param {string} encoded
   */
  #isSecretParameter(name, encoded) {
    if (SECRET_PARAMETER.test(splitWords(name))) return true;
    // A parameter may hold a known secret, or a whole URL with secrets of its own, behind percent escapes.
    const decoded = new URLSearchParams(`value=${encoded}`).get("value") ?? "";
    return decoded.length <= encoded.length && decoded !== encoded && this.mask(decoded) !== decoded;
  }

  /** @param {HTMLElement} field */
  #looksSecret(field) {
    if (isDeclaredSecret(field) || this.#identities.has(identityOf(field))) return true;
    // Finding a field's labels searches the whole document, so that is done once for each value.
    const value = fieldValue(field);
    if (!value || field instanceof HTMLSelectElement || this.#harmless.get(field) === value) return false;
    this.#harmless.set(field, value);
    return seemsSecret(field);
  }

  /** @param {string} value */
  #mayBecomeSecret(value) {
    const beginsCard = /(?<![\d+])[2-6](?:[ -]?\d){10,17}[ -]?$/.test(value.slice(-40));
    return beginsCard || (value.length >= 3 && this.#values.some((secret) => secret.startsWith(value)));
  }

  /**
   * @param {string} value
   * @returns {boolean} whether it is new
   */
  #remember(value) {
    if (value.length < SHORTEST_REPLACED || this.#values.includes(value)) return false;
    // What was typed on the way to a secret is no secret in itself, unless the page shows it.
    const others = this.#values.filter((known) => !value.startsWith(known) || this.#repeated.has(known));
    this.#values = [value, ...others].sort((a, b) => b.length - a.length);
    return true;
  }
}

/**
 * Whether a page shows a password field, or speaks of a secret.
 * @param {FrameCapture} capture
 */
function asksForSecret({ nodes, viewport }) {
  return nodes.some(
    ({ box, text, attributes }) =>
      isOnScreen(box, viewport) && (attributes?.type === "password" || SECRET_WORDS.test(splitWords(text ?? ""))),
  );
}

/** @param {HTMLElement} field */
function isDeclaredSecret(field) {
  // Pickers call themselves a new password, since the browser then offers nothing over their list.
  const onlyShunsAutofill = field.matches(
    "[role=combobox][autocomplete=new-password],[type=search][autocomplete=new-password]",
  );
  if (!onlyShunsAutofill && SECRET_AUTOCOMPLETE.test(field.getAttribute("autocomplete") ?? "")) return true;
  return field.getAttribute("type")?.toLowerCase() === "password";
}

/** @param {HTMLElement} field */
function seemsSecret(field) {
  if (field instanceof HTMLInputElement && isCodeBox(field)) return true;
  if (/disc|circle|square/.test(getComputedStyle(field).getPropertyValue("-webkit-text-security"))) return true;
  const host = /** @type {ShadowRoot} */ (field.getRootNode()).host;
  const named = host instanceof Element ? [field, host] : [field];
  const labels = [...labelsOf(field), ...referencedBy(field, "aria-labelledby")].map((label) => label.textContent);
  const clues = [
    ...named.flatMap((each) =>
      ["name", "id", "label", "placeholder", "aria-label"].map((name) => each.getAttribute(name)),
    ),
    ...(labels.length ? labels : [textBeside(field, () => false)]),
    field.closest("fieldset")?.querySelector("legend")?.textContent,
  ].map((text) => splitWords((text ?? "").trim().slice(0, 200)));
  const takesFewDigits = field.matches("[inputmode=numeric][maxlength],[type=tel][maxlength]");
  return clues.some(
    (clue) => SECRET_WORDS.test(clue) || (takesFewDigits && /^(enter |the |your )*code\W*$/.test(clue)),
  );
}

/**
 * One of a row of one-character boxes, the usual form of a one-time code.
 * @param {HTMLInputElement} input
 */
function isCodeBox(input) {
  if (input.maxLength !== 1) return false;
  const holders = [input.parentNode, ...lineage(input).slice(2, 5)];
  return holders.some((each) => (each?.querySelectorAll("input[maxlength='1']").length ?? 0) >= 4);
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

/**
 * Masks each stretch of whole digit groups that makes a card number. An expiry date may follow it directly.
 * @param {string} run digits, in groups with spaces or dashes between
 */
function maskCardNumbers(run) {
  const parts = run.split(/(\D+)/);
  for (let first = 0; first < parts.length; first += 2) {
    let digits = "";
    for (let last = first; last < parts.length && digits.length < 19; last += 2) {
      digits += parts[last];
      // Cards are written whole or in groups of four and more, unlike a list of small numbers.
      if (isCardNumber(digits)) parts.fill("", first, last + 1)[first] = MASK;
      if (parts[last].length < 4) break;
    }
  }
  return parts.join("");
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

/** @param {Element} element */
function mayBeKey(element) {
  return element.textContent.trim().length <= LONGEST_KEY;
}

/**
 * All but a plain line or two of content may be one, since keys can be pictures, or have long names.
 * @param {Element} element
 */
function mayBeKeypad(element) {
  const parts = [...element.querySelectorAll("*")];
  if (parts.length >= KEYS_OF_A_KEYPAD || [element, ...parts].some((each) => shadowRootOf(each))) return true;
  return parts.filter(mayBeKey).length >= FEWEST_KEYS;
}

const secrets = new Secrets();
