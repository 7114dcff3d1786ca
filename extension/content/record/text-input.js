// Records the text and the files that enter fields, whether by keys, the clipboard or autofill.

import { captures } from "../capture/captures.js";
import { fieldOf, isBehindEditor } from "../dom/fields.js";
import { isDrawn } from "../dom/geometry.js";
import { innermostTarget } from "../dom/tree.js";
import { recordUpload } from "./drops.js";
import { textInEditor } from "./editors.js";
import { edits, expectChange, settleAfterHandlers } from "./edits.js";

/**
 * Captures the page before text enters a field.
 * @param {Event} event `beforeinput`, `paste`, `cut` or `compositionstart`
 */
export function onBeforeInput(event) {
  const target = innermostTarget(event);
  const field = fieldOf(target);
  if (!textInEditor(event, target) && field) expectChange(field);
}

/**
 * Follows text that an input method has composed in an editor.
 * @param {Event} event
 */
export function onCompositionEnd(event) {
  textInEditor(event, innermostTarget(event));
}

/**
 * Records a field's new value, or the files that were chosen.
 * @param {Event} event
 */
export function onInput(event) {
  const target = innermostTarget(event);
  if (target instanceof HTMLInputElement && target.type === "file") {
    // Many pages hide the field behind a button of their own.
    recordUpload(isDrawn(target) || !edits.lastPressed?.isConnected ? target : edits.lastPressed, target.files);
  }
  const field = fieldOf(target);
  if (!field || isBehindEditor(field)) return;
  // Autofill gives no warning. A script's `execCommand` gives none either, but names its `inputType`.
  const isScripted = event instanceof InputEvent && !/^(|insertReplacementText)$/.test(event.inputType);
  if (edits.field !== field && !isScripted) edits.prepare(field, valuesBeforeAutofill(field));
  if (edits.field !== field) return;
  edits.update(field);
  settleAfterHandlers(field, false);
}

/** Drops the capture of a field that is left unchanged. */
export function onFocusOut() {
  // Opening a date picker takes the focus from the window, but not from the field.
  if (document.hasFocus()) edits.abandonIfUnchanged();
}

/**
 * Returns the values that fields had before autofill. Autofill may write every field before it reports the first. The
 * last capture knows what they held.
 * @param {HTMLElement} field
 */
function valuesBeforeAutofill(field) {
  const filled = [...(captures.latest?.values ?? [])].filter(
    ([other]) => other === field || (other.matches(":autofill") && other !== edits.field),
  );
  return new Map([[field, ""], ...filled]);
}
