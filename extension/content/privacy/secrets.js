// Knows which fields and elements hold secrets. Every string passes through here before it leaves its frame.

import { MASK } from "../../generated/constants.js";
import { fieldIdentity, fieldOf, fieldValue } from "../dom/fields.js";
import { documentToken } from "../dom/identity.js";
import { matches, selfAndAncestors } from "../dom/tree.js";
import {
  endsInCardDigits,
  isDistinctive,
  isNewerList,
  matchesOf,
  redactText,
  repeatPatterns,
  SECRET_WORDS,
  spanOf,
  splitWords,
} from "./detection.js";
import { isDeclaredSecret, KEYS_OF_A_KEYPAD, mayBeKey, mayBeKeypad, seemsSecret } from "./secret-fields.js";
import { secretFor } from "./task-secrets.js";

const RANDOM_LOOKING = /^(?=.*\d)(?=.*[a-z])(?=.*[a-z\d]{12})[\w+/=.:-]{16,}$/i;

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

  /**
   * Returns the secrets that were entered in this document.
   * @returns {KnownSecrets}
   */
  get own() {
    return { [documentToken]: this.#entered };
  }

  /**
   * Returns all the secrets that this frame knows.
   * @returns {KnownSecrets}
   */
  get known() {
    return { ...this.#adopted, ...this.own };
  }

  /**
   * Takes the user's selectors and the secrets of the task.
   * @param {Pick<Assignment, "selectors" | "secrets" | "taskSecrets">} assignment
   */
  configure({ selectors, secrets, taskSecrets }) {
    this.#selector = selectors.join();
    this.#taskSecrets = taskSecrets;
    this.adopt(secrets);
  }

  /**
   * Learns the secrets of other documents.
   * @param {KnownSecrets} known
   * @returns {boolean} whether any was new
   */
  adopt(known) {
    const added = Object.entries(known).filter(
      ([source, values]) => source !== documentToken && isNewerList(values, this.#adopted[source] ?? []),
    );
    Object.assign(this.#adopted, Object.fromEntries(added));
    if (added.length) this.#compile();
    return added.length > 0;
  }

  /**
   * Returns the secret of the task that belongs in this field, if one does. The field is secret from then on.
   * @param {HTMLElement} field
   * @param {{ name: string, caption: string }} label
   */
  takeFor(field, { name, caption }) {
    const type = field.getAttribute("type") ?? "";
    const value =
      secretFor(this.#taskSecrets, `${type} ${name || caption}`) ??
      secretFor(this.#taskSecrets, `${field.getAttribute("name")} ${field.getAttribute("autocomplete")}`);
    if (value) this.markSecret(field);
    return value;
  }

  /**
   * Tells whether this element and all inside it are hidden: by the user's own selectors, or as a key of a keypad.
   * @param {Element} element
   */
  isHidden = (element) => this.keypadKeys.has(element) || (this.#selector !== "" && matches(element, this.#selector));

  /**
   * Tells whether the element or one of its ancestors is hidden.
   * @param {Element} element
   */
  liesInHidden = (element) =>
    (this.#selector !== "" || this.keypadKeys.size > 0) && selfAndAncestors(element).some(this.isHidden);

  /**
   * Returns the element that a step names for a press on this one. Which key of a hidden keypad was pressed would spell
   * the PIN.
   * @param {Element} element
   */
  targetFor(element) {
    const hidden = !fieldOf(element) && selfAndAncestors(element).findLast(this.isHidden);
    if (!hidden) return element;
    // The selector may name each key, and not the keypad.
    const holders = this.#selector && mayBeKey(hidden) ? selfAndAncestors(hidden).slice(1, 4) : [];
    const keypad = holders.find((holder) => holder.querySelectorAll(this.#selector).length >= KEYS_OF_A_KEYPAD);
    return this.keypadKeys.get(hidden) ?? keypad ?? (mayBeKeypad(hidden) ? hidden : element);
  }

  /**
   * Treats the field as secret from now on.
   * @param {Element} field
   */
  markSecret(field) {
    this.#fields.add(field);
  }

  /**
   * Tells whether the field's value is a secret. If it is, it will also be masked wherever the page repeats it.
   * @param {HTMLElement} field
   */
  inspect(field) {
    if (field instanceof HTMLInputElement && field.type === "hidden") {
      if (RANDOM_LOOKING.test(field.value)) this.#tokens.add(field.value);
      return true;
    }
    if (!this.#fields.has(field) && !this.#looksSecret(field) && !this.liesInHidden(field)) return false;
    this.#fields.add(field);
    if (fieldIdentity(field)) this.#identities.add(fieldIdentity(field));
    if (!(field instanceof HTMLSelectElement) && this.#remember(fieldValue(field))) this.onLearn();
    return true;
  }

  /**
   * Returns a field's value as it may be recorded.
   * @param {HTMLElement} field
   * @param {string} value
   * @param {boolean} unfinished whether the user may still be typing it
   */
  maskValue(field, value, unfinished) {
    const isSecret = this.inspect(field) || (unfinished && this.#mayBecomeSecret(value));
    return isSecret && value ? MASK : this.mask(value);
  }

  /**
   * Returns the answer to a prompt box as it may be recorded.
   * @param {string} question
   * @param {string} answer
   */
  maskAnswer(question, answer) {
    if (!answer || !SECRET_WORDS.test(splitWords(question))) return this.mask(answer);
    if (this.#remember(answer)) this.onLearn();
    return MASK;
  }

  /**
   * Returns a text with every known or recognisable secret masked.
   * @param {string} text
   */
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

  /**
   * Tells whether the field's markup or labels say that it holds a secret.
   * @param {HTMLElement} field
   */
  #looksSecret(field) {
    if (isDeclaredSecret(field) || this.#identities.has(fieldIdentity(field))) return true;
    // Finding a field's labels searches the whole document, so that is done once for each value.
    const value = fieldValue(field);
    if (!value || field instanceof HTMLSelectElement || this.#harmless.get(field) === value) return false;
    this.#harmless.set(field, value);
    return seemsSecret(field);
  }

  /**
   * Tells whether the value is the beginning of a card number or of a known secret.
   * @param {string} value
   */
  #mayBecomeSecret(value) {
    if (endsInCardDigits(value)) return true;
    const known = [...Object.values(this.known).flat(), ...this.#tokens];
    return value.length >= 3 && known.some((secret) => secret.startsWith(value) && isDistinctive(secret));
  }

  /**
   * Adds a value to the secrets that were entered in this document.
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

export const secrets = new Secrets();

/**
 * Tells whether the field takes a secret, even while it is empty.
 * @param {HTMLElement} field
 */
export function isSecretField(field) {
  return secrets.inspect(field) || seemsSecret(field);
}
