// Some editors draw their text themselves, and keep none in a field. What was typed can only be followed from the events.

import { fieldOf, fieldValue, isBehindEditor, isDeclaredEditor } from "../dom/fields.js";
import { drawnParent } from "../dom/tree.js";
import { afterHandlers } from "./after-handlers.js";
import { edits, expectChange } from "./edits.js";
import { BROWSER_KEYS, isShortcut, keysOf, MODIFIER_KEYS, momentBeforeKey, recordKeys } from "./shortcuts.js";

/** @import { Typed } from "./edits.js" */

const CLIPBOARD_KEYS = /^(Control|Meta)\+(Shift\+)?[cv]$/i;

/**
 * Follows a key that may go to such an editor.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} editor a field, or any other element that has the focus
 * @returns {boolean} whether the key needs no other handling
 */
export function keyInEditor(event, editor) {
  const keys = keysOf(event);
  if (event.altKey && !fieldOf(editor) && !edits.typedIn(editor)) return false;
  const typed = edits.typedIn(editor);
  const isKnown = typed !== null || isBehindEditor(editor) || isDeclaredEditor(editor);
  if ([...event.key].length === 1 && !isShortcut(event)) {
    const mayBegin = fieldOf(editor) !== null || !(event.repeat || keys === "Space");
    if (isKnown || mayBegin) followCharacter(event, editor, isKnown);
    return isKnown || mayBegin;
  }
  if (!isKnown || MODIFIER_KEYS.test(event.key) || BROWSER_KEYS.test(keys)) return false;
  if (/^(Shift\+)?Enter$/.test(keys)) {
    if (editor instanceof HTMLInputElement) return false;
    insertInEditor(editor, "\n");
    return true;
  }
  const next = typed && afterKey(typed, keys);
  if (next) edits.retype(editor, next);
  // What cannot be followed, such as a selection or an undo, is a step of its own.
  else if (!CLIPBOARD_KEYS.test(keys)) recordKeys(momentBeforeKey(edits.standInFor(editor)), keys);
  return true;
}

/**
 * Records a character as typed if the page takes it from the browser and writes it itself.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} editor
 * @param {boolean} isKnown to be an editor. Any other element has to show the character.
 */
function followCharacter(event, editor, isKnown) {
  const isField = fieldOf(editor) !== null;
  if (isField && !isKnown) expectChange(editor);
  else edits.prepare(editor);
  const surface = isField ? surfaceOf(editor) : editor;
  const [shown, value] = [surface.textContent, isField && fieldValue(editor)];
  /** @type {Event | undefined} */
  let keypress;
  const listening = new AbortController();
  addEventListener("keypress", (heard) => (keypress = heard), { capture: true, signal: listening.signal });
  afterHandlers(() => {
    listening.abort();
    const isCancelled = event.defaultPrevented || Boolean(keypress?.defaultPrevented);
    if (isField && (!isCancelled || fieldValue(editor) !== value)) return; // The field's own events tell of it.
    const isTaken = isKnown && (isCancelled || isDeclaredEditor(editor));
    if (isTaken || gainedCharacter(shown, surface.textContent, event.key)) insertInEditor(editor, event.key, true);
    else if (!isField) recordKeys(edits.unusedMoment(editor) ?? momentBeforeKey(editor), keysOf(event));
  });
}

/**
 * Follows text that comes by no single key, or by a key that the editor leaves to its unseen field.
 * @param {Event} event `beforeinput`, `paste`, `cut`, `compositionstart` or `compositionend`
 * @param {Element | null} target
 * @returns {boolean} whether the target is such an editor
 */
export function textInEditor(event, target) {
  if (!(target instanceof HTMLElement)) return false;
  const isDrawnEditor = !fieldOf(target) && (edits.typedIn(target) !== null || isDeclaredEditor(target));
  if (!isDrawnEditor && !isBehindEditor(target)) return false;
  const isTyped = !isDrawnEditor && event instanceof InputEvent && event.inputType === "insertText";
  const pasted = event.type === "paste" && /** @type {ClipboardEvent} */ (event).clipboardData?.getData("text");
  const inserted = isTyped || event.type === "compositionend" ? /** @type {InputEvent} */ (event).data : pasted;
  if (inserted) insertInEditor(target, inserted);
  return true;
}

/**
 * Inserts text at the caret of what has been typed into the editor.
 * @param {HTMLElement} editor
 * @param {string} text
 */
function insertInEditor(editor, text, isRawKey = false) {
  const { before, after } = edits.typedIn(editor) ?? { before: "", after: "" };
  edits.retype(editor, { before: before + text, after }, isRawKey);
}

/**
 * Returns the text and the caret after a key, or null if the key is unknown or leads out of what was typed.
 * @param {Typed} typed
 * @param {string} keys
 * @returns {Typed | null}
 */
function afterKey({ before, after }, keys) {
  const [text, caret] = [before + after, before.length];
  const [previous, next] = [[...before].at(-1), [...after].at(0)];
  if (keys === "Backspace") return previous ? { before: before.slice(0, -previous.length), after } : null;
  if (keys === "Delete") return next ? { before, after: after.slice(next.length) } : null;

  /** @param {number} place */
  const lineStart = (place) => text.slice(0, place).lastIndexOf("\n") + 1;
  /** @param {number} place */
  const lineEnd = (place) => `${text}\n`.indexOf("\n", place);
  const [start, end] = [lineStart(caret), lineEnd(caret)];
  /** @type {Record<string, number | undefined>} */
  const places = {
    ArrowLeft: previous ? caret - previous.length : undefined,
    ArrowRight: next ? caret + next.length : undefined,
    ArrowUp: start > 0 ? Math.min(lineStart(start - 1) + caret - start, start - 1) : undefined,
    ArrowDown: end < text.length ? Math.min(end + 1 + caret - start, lineEnd(end + 1)) : undefined,
    Home: start,
    End: end,
  };
  const place = places[keys];
  return place === undefined ? null : { before: text.slice(0, place), after: text.slice(place) };
}

/**
 * Tells whether a text has gained just this character, or has given way to it as a placeholder does.
 * @param {string} earlier
 * @param {string} later
 * @param {string} character
 */
function gainedCharacter(earlier, later, character) {
  if (later === earlier) return false;
  if (later.trim() === character) return true;
  let place = 0;
  while (place < earlier.length && earlier[place] === later[place]) place++;
  const gained = later.slice(place, place + character.length).replace("\u00a0", " ");
  return gained === character && later.slice(place + character.length) === earlier.slice(place);
}

/**
 * Returns the element in which a page would draw the text of a field that stays empty.
 * @param {HTMLElement} field
 */
function surfaceOf(field) {
  const standIn = edits.standInFor(field);
  return standIn === field ? (drawnParent(field) ?? field) : standIn;
}
