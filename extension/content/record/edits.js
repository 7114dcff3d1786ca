// One field, one step. The step is sent at the first change and revised at each later one,
// so its value is safe even if the field never loses focus.

import { MASK } from "../../generated/constants.js";
import { captures } from "../capture/captures.js";
import { fieldIdentity, fieldValue, isPicker } from "../dom/fields.js";
import { isInSight, visibleAncestorOf } from "../dom/geometry.js";
import { drawnContains } from "../dom/tree.js";
import { offers } from "../overlay/offers.js";
import { describeElement } from "../privacy/labels.js";
import { asksForSecret } from "../privacy/secret-fields.js";
import { secrets } from "../privacy/secrets.js";
import { afterHandlers } from "./after-handlers.js";
import { steps } from "./steps.js";
import { workerLink } from "./worker-link.js";

/** @import { Moment } from "./steps.js" */

/** @typedef {{ before: string, after: string }} Typed The text on each side of the caret. */

/**
 * @typedef {object} Edit
 * @property {HTMLElement} field
 * @property {Moment} moment
 * @property {string} initial the value before the edit
 * @property {string} current the value that the user last gave it
 * @property {Typed} [typed] if the value is followed from the keys
 * @property {boolean} [mayBeSecret] whether such keys came while the page asked for a secret
 * @property {{ ids: string[], value: string } | null} sent
 * @property {boolean} accepted whether the extension made it, and the user has not changed it since
 */

class Edits {
  /** @type {Edit | null} */
  #open = null;
  /** @type {{ ids: string[], moment: Moment } | null} The last press, which may only have focused a field. */
  #press = null;
  /** @type {WeakMap<Element, Element>} */
  #standIns = new WeakMap();

  get field() {
    return this.#open?.field ?? null;
  }

  /**
   * Tells whether a step for this field is under way.
   * @param {Element | null} field
   */
  isEditing(field) {
    return Boolean(this.#open?.sent) && this.field === field;
  }

  /**
   * Tells whether the last step was a press on this text field, so that another one only moves the caret.
   * @param {HTMLElement} field
   */
  wasJustPressed(field) {
    return (
      this.#press !== null &&
      onlyFocuses(this.#press.moment.target, field) &&
      field.matches(":focus:read-write") &&
      !isPicker(field)
    );
  }

  /**
   * Remembers a press, which is retracted if it turns out only to have focused a field.
   * @param {string[]} ids
   * @param {Moment} moment
   */
  pressed(ids, moment) {
    this.#press = { ids, moment };
  }

  /**
   * Captures the page before the field changes, unless the edit has begun already.
   * @param {HTMLElement} field
   * @param {Map<Element, string>} [earlierValues] if it has changed already
   */
  prepare(field, earlierValues) {
    const edit = this.#open;
    // Some pages draw the field anew after every key.
    const isRedrawn = edit?.sent && !edit.field.isConnected && fieldIdentity(edit.field) === fieldIdentity(field);
    if (isRedrawn && fieldValue(field) === edit.current) edit.field = field;
    // Tag lists take the value and empty the field, so what follows is another value.
    const wasTaken = edit?.sent && !edit.typed && edit.current !== "" && fieldValue(field) === "";
    if (this.field === field && !wasTaken) return;
    this.#finishEdit();
    const initial = earlierValues?.get(field) ?? fieldValue(field);
    const moment = steps.momentBefore(this.standInFor(field), earlierValues);
    this.#open = { field, moment, initial, current: initial, sent: null, accepted: false };
  }

  /**
   * Returns what a person takes for a field that is out of sight: what they pressed, or else the frame around it.
   * @param {HTMLElement} field
   */
  standInFor(field) {
    if (isInSight(field) || field instanceof HTMLSelectElement) return field;
    const around = visibleAncestorOf(field);
    const earlier = this.lastPressed ?? this.#standIns.get(field);
    const isEditor = around && (!earlier || drawnContains(around, earlier));
    const standIn = (isEditor ? around : earlier?.isConnected ? earlier : around) ?? field;
    this.#standIns.set(field, standIn);
    return standIn;
  }

  /**
   * Returns what has been followed from the keys in this editor, if a step for it is under way.
   * @param {Element} editor
   */
  typedIn(editor) {
    return (this.field === editor && this.#open?.typed) || null;
  }

  /**
   * Returns the page from before a key that turned out to type nothing.
   * @param {Element} editor
   */
  unusedMoment(editor) {
    const edit = this.#open;
    return edit?.field === editor && !edit.sent ? { ...edit.moment, hovers: [] } : null;
  }

  /**
   * Sets the text of an editor that can only be followed from the keys.
   * @param {HTMLElement} editor
   * @param {Typed} typed
   * @param {boolean} isRawKey whether it has gained a character that went through no field
   */
  retype(editor, typed, isRawKey = false) {
    if (this.field !== editor) this.prepare(editor);
    const edit = /** @type {Edit} */ (this.#open);
    Object.assign(edit, { typed, current: typed.before + typed.after });
    // A terminal or a keypad that takes raw keys has no field to say that they are a password.
    edit.mayBeSecret ||= isRawKey && asksForSecret((captures.latest ?? edit.moment.capture).data);
    if (edit.sent) this.#revise(edit, true);
    else this.#begin(edit, null);
  }

  /**
   * Notes where the prepared field was pressed.
   * @param {Point} point at which the prepared field was pressed
   * @param {number} approachedAt
   */
  pressedAt(point, approachedAt) {
    if (this.#open) Object.assign(this.#open.moment, { point, approachedAt });
  }

  /**
   * Begins a new step in this field, even if one is under way.
   * @param {HTMLElement} field
   */
  restart(field) {
    this.#finishEdit();
    this.prepare(field);
  }

  /**
   * Records or revises the step if the field's value has changed.
   * @param {HTMLElement} field
   * @param {boolean} byUser as against the field's own reformatting of an accepted value
   */
  update(field, byUser = true) {
    const edit = this.#open;
    if (edit?.field !== field) return;
    if (fieldValue(field) === (edit.typed ? edit.initial : edit.current)) return;
    edit.typed = undefined;
    edit.current = fieldValue(field);
    if (edit.sent) this.#revise(edit, byUser);
    else this.#begin(edit, null);
  }

  /**
   * Records the suggested value that the extension is giving to the prepared field.
   * @param {string} value
   * @param {Draft["taken"]} taken
   */
  accept(value, taken) {
    if (this.#open) this.#begin(Object.assign(this.#open, { current: value, accepted: true }), taken);
  }

  /** Returns the element that was last pressed, unless something else has happened since. */
  get lastPressed() {
    return this.#press?.moment.target ?? null;
  }

  /** Drops the edit if the field never changed. Its capture would be outdated by the time it does. */
  abandonIfUnchanged() {
    if (!this.#open?.sent) this.#open = null;
  }

  /** Ends the edit, so that whatever is typed next belongs to a new step. */
  close() {
    this.#finishEdit();
    this.#press = null;
  }

  /**
   * Ends the edit if it began before this time.
   * @param {number} at when a step was made or undone, perhaps in another frame
   */
  closeIfBefore(at) {
    if (this.#open && this.#open.moment.at < at) this.#finishEdit();
    if (this.#press && this.#press.moment.at < at) this.#press = null;
  }

  /**
   * Records the edit's step, in place of a press that only focused the field.
   * @param {Edit} edit
   * @param {Draft["taken"]} taken
   */
  #begin(edit, taken) {
    const press = this.#press;
    let { moment } = edit;
    /** @type {string[]} */
    let earlierHovers = [];
    const pressed = press?.moment.target;
    const wasOnTarget = pressed && moment.target && drawnContains(moment.target, pressed);
    const wasOnEditor = pressed && edit.typed && drawnContains(pressed, edit.field);
    if (press && (wasOnTarget || wasOnEditor || onlyFocuses(press.moment.target, edit.field))) {
      steps.retract(press.ids.slice(0, 1));
      earlierHovers = press.ids.slice(1);
      const offer = taken ? moment.offer : (press.moment.offer ?? moment.offer);
      moment = { ...moment, offer, point: press.moment.point, approachedAt: press.moment.approachedAt };
    }
    this.#press = null;
    if (moment.target !== edit.field && !moment.target?.hasAttribute("role")) {
      const { role, name, caption } = describeElement(edit.field);
      moment = { ...moment, role, name, caption };
    }
    const value = recordedValue(edit, !taken);
    const ids = steps.record(moment, edit.field instanceof HTMLSelectElement ? "SELECT" : "TYPE", value, taken);
    edit.sent = { ids: [...ids, ...earlierHovers], value };
  }

  /**
   * Sends the step's new value, if it has changed.
   * @param {Edit} edit
   * @param {boolean} byUser who may then still be typing
   */
  #revise(edit, byUser) {
    const value = recordedValue(edit, byUser);
    // A masked value looks the same after a change, but is no longer the suggested one.
    const overridesSuggestion = byUser && edit.accepted;
    if (!edit.sent || (value === edit.sent.value && !overridesSuggestion)) return;
    edit.sent.value = value;
    if (byUser) edit.accepted = false;
    workerLink.post({ type: "revise", step: edit.sent.ids[0], value, by_user: byUser });
    offers.present(null);
  }

  #finishEdit() {
    const edit = this.#open;
    this.#open = null;
    if (!edit?.sent) return;
    const cameToNothing = edit.current === "" && (edit.initial === "" || edit.typed) && !edit.accepted;
    if (cameToNothing) steps.retract(edit.sent.ids);
    else this.#revise(edit, false);
  }
}

/**
 * Returns the edit's value with secrets masked.
 * @param {Edit} edit
 * @param {boolean} unfinished
 */
function recordedValue({ field, current, mayBeSecret }, unfinished) {
  return mayBeSecret ? MASK : secrets.maskValue(field, current, unfinished).toWellFormed();
}

/**
 * Tells whether a press on this element does no more than put the caret in the field.
 * @param {Element | null} pressed
 * @param {HTMLElement} field
 */
function onlyFocuses(pressed, field) {
  if (pressed instanceof HTMLLabelElement && pressed.control === field) return true;
  if (!pressed || !drawnContains(pressed, field)) return false;
  // A frame drawn around the field counts; a whole form or dialog that happens to hold it does not.
  return pressed.getBoundingClientRect().height <= field.getBoundingClientRect().height + 60;
}

export const edits = new Edits();

/**
 * Captures the page before a field changes, and reads the field once the page's handlers have run.
 * @param {HTMLElement} field
 */
export function expectChange(field) {
  edits.prepare(field);
  settleAfterHandlers(field, true);
}

/**
 * Reads the field again once the page's handlers have run. Editors and input masks cancel the event and write the text
 * themselves, or reformat it afterwards.
 * @param {HTMLElement} field
 * @param {boolean} mayEmpty a page that empties the field after an `input` has taken the value, as tag lists do
 */
export function settleAfterHandlers(field, mayEmpty) {
  afterHandlers(() => {
    if (field.isConnected && (fieldValue(field) || (mayEmpty && field.isContentEditable))) edits.update(field);
  });
}
