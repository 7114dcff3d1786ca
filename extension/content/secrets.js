// Knows which fields and elements hold secrets. Every string passes through here before it leaves its frame.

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
const RANDOM_LOOKING = /^(?=.*\d)(?=.*[a-z])(?=.*[a-z\d]{12})[\w+/=.:-]{16,}$/i;

const LONGEST_KEY = 6;
const FEWEST_KEYS = 3;
const KEYS_OF_A_KEYPAD = 9;

class Secrets {
  /** @type {WeakSet<Element>} A field stays secret when "show password" changes its type. */
  #fields = new WeakSet();
  /** @type {WeakMap<Element, string>} What a field held when it was last found to be no secret. */
  #harmless = new WeakMap();
  /** @type {string[]} What has been entered into this document's secret fields. */
  #entered = [];
  /** @type {Set<string>} Those of them that the page has been seen to repeat. */
  #repeated = new Set();
  /** @type {KnownSecrets} Those of the task, and of its other documents. */
  #adopted = {};
  /** @type {Set<string>} What hidden inputs hold. */
  #tokens = new Set();
  /** @type {RegExp[]} For the entered and the adopted. */
  #repeats = [];
  /** @type {TaskSecret[]} */
  #taskSecrets = [];
  /** @type {Set<string>} "Show password" may also put a new field in the old one's place. */
  #identities = new Set();
  #selector = "";

  /** @type {Map<Element, Element>} The keys on which the page asks for a secret, each with its keypad. */
  keypadKeys = new Map();
  /** Called when a new value is learned. */
  onLearn = () => {};

  /** @returns {KnownSecrets} */
  get own() {
    return { [documentToken]: this.#entered };
  }

  /** @returns {KnownSecrets} */
  get known() {
    return { ...this.#adopted, ...this.own };
  }

  /** @param {Pick<Assignment, "selectors" | "secrets" | "taskSecrets">} assignment */
  configure({ selectors, secrets, taskSecrets }) {
    this.#selector = selectors.join();
    this.#taskSecrets = taskSecrets;
    this.adopt(secrets);
  }

  /**
   * @param {KnownSecrets} known
   * @returns {boolean} whether any was new
   */
  adopt(known) {
    const news = Object.entries(known).filter(
      ([source, values]) => source !== documentToken && isNewerList(values, this.#adopted[source] ?? []),
    );
    Object.assign(this.#adopted, Object.fromEntries(news));
    if (news.length) this.#compile();
    return news.length > 0;
  }

  /**
   * The secret of the task that belongs into this field, if one does. The field is secret from then on.
   * @param {HTMLElement} field
   */
  takeFor(field) {
    const { name, caption } = described(field);
    const type = field.getAttribute("type") ?? "";
    const value =
      secretFor(this.#taskSecrets, `${type} ${name || caption}`) ??
      secretFor(this.#taskSecrets, `${field.getAttribute("name")} ${field.getAttribute("autocomplete")}`);
    if (value) this.markSecret(field);
    return value;
  }

  /**
   * Whether this element and all inside it are hidden: by the user's own selectors, or as a key of a keypad.
   * @param {Element} element
   */
  isHidden = (element) => this.keypadKeys.has(element) || (this.#selector !== "" && matches(element, this.#selector));

  /** @param {Element} element */
  liesInHidden = (element) =>
    (this.#selector !== "" || this.keypadKeys.size > 0) && lineage(element).some(this.isHidden);

  /**
   * What a step names for a press on this element. Which key of a hidden keypad was pressed would spell the PIN.
   * @param {Element} element
   */
  targetFor(element) {
    const hidden = !fieldOf(element) && lineage(element).findLast(this.isHidden);
    if (!hidden) return element;
    // The selector may name each key, and not the keypad.
    const holders = this.#selector && mayBeKey(hidden) ? lineage(hidden).slice(1, 4) : [];
    const keypad = holders.find((each) => each.querySelectorAll(this.#selector).length >= KEYS_OF_A_KEYPAD);
    return this.keypadKeys.get(hidden) ?? keypad ?? (mayBeKeypad(hidden) ? hidden : element);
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
      if (RANDOM_LOOKING.test(field.value)) this.#tokens.add(field.value);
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
    for (const value of this.#entered) if (text.includes(value)) this.#repeated.add(value);
    let masked = text;
    for (const token of this.#tokens) if (masked.includes(token)) masked = masked.replaceAll(token, MASK);
    return redactText(masked, this.#repeats);
  }

  /**
   * Finds the known secrets in a text.
   * @param {string} text
   */
  repeatsIn(text) {
    return this.#repeats.flatMap((pattern) => matchesOf(pattern, text).map(spanOf));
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
    if (endsInCardDigits(value)) return true;
    const known = [...Object.values(this.known).flat(), ...this.#tokens];
    return value.length >= 3 && known.some((secret) => secret.startsWith(value) && isDistinctive(secret));
  }

  /**
   * @param {string} value
   * @returns {boolean} whether it is new
   */
  #remember(value) {
    if (this.#entered.includes(value) || !isDistinctive(value)) return false;
    // What was typed on the way to a secret is no secret in itself, unless the page shows it.
    this.#entered = [value, ...this.#entered.filter((known) => !value.startsWith(known) || this.#repeated.has(known))];
    this.#compile();
    return true;
  }

  #compile() {
    this.#repeats = repeatPatterns(Object.values(this.known).flat());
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
