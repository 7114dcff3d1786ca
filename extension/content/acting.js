// Carries out a suggestion that the user has accepted, and records it as their step.

/** True while the extension acts, because some of the events that it causes count as trusted. */
let isActing = false;

/**
 * @param {string} offer
 * @param {number} index
 * @param {string | null} editedValue
 * @returns {string} why it could not be done, or nothing
 */
function perform(offer, index, editedValue) {
  const element = steps.stillSuggested(offer, index);
  const suggestion = steps.offer?.suggestions[index];
  if (!element || !suggestion) return "The page has changed since that suggestion, so nothing was done.";
  if (element.matches(":disabled")) return "That element is disabled, so nothing was done.";
  const value = editedValue ?? suggestion.value;
  const taken = { index, edited: value !== suggestion.value };
  isActing = true;
  try {
    return suggestion.op === "CLICK" ? performClick(element, taken) : performEdit(element, value, taken);
  } finally {
    isActing = false;
  }
}

/**
 * @param {Element} element
 * @param {Draft["taken"]} taken
 */
function performClick(element, taken) {
  edits.close();
  const moment = steps.momentBefore(element);
  edits.pressed(steps.record(moment, "CLICK", "", taken), moment);
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });

  const box = element.getBoundingClientRect();
  const [clientX, clientY] = [box.x + box.width / 2, box.y + box.height / 2];
  // A real click lands on the innermost element, which may be the one that listens.
  const hit = /** @type {Document} */ (element.getRootNode()).elementFromPoint(clientX, clientY);
  const target = hit && element.contains(hit) && !controlOf(hit).matches("input") ? hit : element;
  const init = { bubbles: true, cancelable: true, composed: true, view: window, clientX, clientY, detail: 1 };
  const pointer = { ...init, pointerId: 1, pointerType: "mouse", isPrimary: true };
  target.dispatchEvent(new PointerEvent("pointerdown", { ...pointer, buttons: 1 }));
  if (target.dispatchEvent(new MouseEvent("mousedown", { ...init, buttons: 1 }))) {
    /** @type {HTMLElement} */ (controlOf(target)).focus({ preventScroll: true });
  }
  target.dispatchEvent(new PointerEvent("pointerup", pointer));
  target.dispatchEvent(new MouseEvent("mouseup", init));
  target.dispatchEvent(new PointerEvent("click", pointer));
  return "";
}

/**
 * @param {Element} element
 * @param {string} value
 * @param {Draft["taken"]} taken
 */
function performEdit(element, value, taken) {
  const field = fieldOf(element) ?? fieldOf(element.querySelector("input:not([type=hidden]),textarea,select"));
  if (!field || field.matches("[readonly]")) return "That element takes no value, so nothing was done.";
  const option = field instanceof HTMLSelectElement ? optionNamed(field, value) : null;
  if (field instanceof HTMLSelectElement && !option) return "The list has no such option, so nothing was done.";
  if (!option && !accepts(field, value)) return "The field does not take a value of that form, so nothing was done.";

  edits.restart(field);
  field.focus();
  const isSetDirectly = option || isPicker(field);
  if (option) option.selected = true;
  else if (isSetDirectly) /** @type {HTMLInputElement} */ (field).value = value;
  // The step goes first, because the page may navigate or empty the field as soon as it hears.
  edits.accept(option ? fieldValue(field) : value, taken);
  if (isSetDirectly) {
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  } else {
    replaceText(field, value);
  }
  return "";
}

/**
 * `execCommand` edits as the keyboard does, which frameworks such as React require.
 * @param {HTMLElement} field
 * @param {string} text
 */
function replaceText(field, text) {
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.select();
  else getSelection()?.selectAllChildren(field);
  const init = { inputType: "insertText", data: text, bubbles: true, cancelable: true, composed: true };
  // Rich editors cancel this event and make the edit themselves.
  if (field.dispatchEvent(new InputEvent("beforeinput", init))) document.execCommand("insertText", false, text);
}

/**
 * @param {HTMLSelectElement} list
 * @param {string} label
 */
function optionNamed(list, label) {
  const wanted = collapseSpace(label).toLowerCase();
  return [...list.options].find((option) => !option.disabled && optionLabel(option).toLowerCase() === wanted);
}

/**
 * Date and number fields silently discard what they cannot read.
 * @param {HTMLElement} field
 * @param {string} value
 */
function accepts(field, value) {
  if (!(field instanceof HTMLInputElement)) return true;
  return Object.assign(document.createElement("input"), { type: field.type, value }).value !== "" || value === "";
}
