// A code editor empties its unseen text area as it goes, so what was typed can only be followed from the events.

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} field
 * @returns {boolean} whether the key edits the text. An editor carries out these two itself, with no input event.
 */
function typeBehindEditor(event, field) {
  const keys = keysOf(event);
  if (keys === "Enter") edits.retype(field, (text) => `${text}\n`);
  if (keys === "Backspace" && edits.isEditing(field)) edits.retype(field, (text) => [...text].slice(0, -1).join(""));
  return keys === "Enter" || mayChangeValue(event, field);
}

/**
 * @param {Event} event `beforeinput`, `paste`, `cut`, `compositionstart` or `compositionend`
 * @param {HTMLElement} field
 */
function insertBehindEditor(event, field) {
  const isTyped = event instanceof InputEvent && event.inputType === "insertText";
  const pasted = event.type === "paste" && /** @type {ClipboardEvent} */ (event).clipboardData?.getData("text");
  const inserted = isTyped || event.type === "compositionend" ? /** @type {InputEvent} */ (event).data : pasted;
  if (inserted) edits.retype(field, (text) => text + inserted);
}
