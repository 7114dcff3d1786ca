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
  if (element === undefined || !suggestion) return "The page has changed since that suggestion, so nothing was done.";
  if (element?.matches(":disabled")) return "That element is disabled, so nothing was done.";
  const value = editedValue ?? suggestion.value;
  const taken = { index, edited: value !== suggestion.value };
  isActing = true;
  try {
    if (suggestion.op === "SCROLL") return performScroll(element, value, taken);
    if (suggestion.op === "PRESS") return performKeys(element, value, taken);
    if (!element) return "That suggestion names no element, so nothing was done.";
    if (suggestion.op === "TYPE" || suggestion.op === "SELECT") return performEdit(element, value, taken);
    if (suggestion.op === "DRAG") return performDrag(element, steps.elementWith(suggestion.destinationKey), taken);
    return performGesture(element, suggestion.op, taken);
  } finally {
    isActing = false;
  }
}

/**
 * @param {Element} element
 * @param {Op} op
 * @param {Draft["taken"]} taken
 */
function performGesture(element, op, taken) {
  /** @type {Partial<Record<Op, (element: Element) => void>>} */
  const imitations = { CLICK: imitateClick, HOVER: imitateHover, ENTER: imitateEnter };
  const imitate = imitations[op];
  if (!imitate) return "Only you can do that, so nothing was done.";
  edits.close();
  const moment = { ...steps.momentBefore(element), point: op === "ENTER" ? null : pagePoint(aimAt(element)) };
  const ids = steps.record(moment, op, "", taken);
  if (op === "CLICK") edits.pressed(ids, moment);
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  imitate(op === "ENTER" ? (fieldIn(element) ?? element) : element);
  if (op !== "HOVER") hoverStyle.remove();
  return "";
}

/**
 * @param {Element | null} element in the box that is to scroll
 * @param {string} direction
 * @param {Draft["taken"]} taken
 */
function performScroll(element, direction, taken) {
  const way = DIRECTIONS.get(direction.trim().toLowerCase());
  if (!way) return "A scroll goes up, down, left or right, so nothing was done.";
  scrolls.finish();
  scrolls.expect(scrollTarget(element), taken);
  const hasMoved = scrollAround(element, way, null) > 0;
  scrolls.finish();
  return hasMoved ? "" : "It scrolls no further that way, so nothing was done.";
}

/**
 * @param {Element | null} element
 * @param {string} keys
 * @param {Draft["taken"]} taken
 */
function performKeys(element, keys, taken) {
  if (!keys.trim() || keys === MASK) return "Name the keys first.";
  const target = element ?? document.activeElement ?? document.documentElement;
  recordKeys(momentBeforeKey(target), keys.trim(), taken);
  /** @type {HTMLElement | null} */ (element)?.focus();
  imitateKeys(target, keys.trim());
  return "";
}

/**
 * @param {Element} source
 * @param {Element | null} destination
 * @param {Draft["taken"]} taken
 */
function performDrag(source, destination, taken) {
  if (!destination || !isDrawn(destination)) return "There is nowhere to drag it to, so nothing was done.";
  edits.close();
  const moment = { ...steps.momentBefore(source), point: pagePoint(aimAt(source)) };
  const end = {
    destination: moment.capture.elements.get(destination)?.index,
    drop_point: pagePoint(aimAt(destination)),
  };
  steps.record(moment, "DRAG", "", taken, end);
  imitateDrag(source, destination);
  return "";
}

/**
 * @param {Element} element
 * @param {string} suggested
 * @param {Draft["taken"]} taken
 */
function performEdit(element, suggested, taken) {
  const field = fieldIn(element);
  if (!field || field.matches("[readonly]")) return "That element takes no value, so nothing was done.";
  const value = (suggested === MASK && secrets.takeFor(field)) || suggested;
  if (lacksValue(field, value)) {
    field.focus();
    return "This suggestion needs a value. Type it into the panel or into the field itself.";
  }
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
  // The field may shorten or reformat what it was given, at once or when its framework has rendered.
  const readBack = () =>
    !field.isContentEditable && field.isConnected && fieldValue(field) && edits.update(field, false);
  readBack();
  outcomes.afterHandlers(readBack);
  return "";
}

/**
 * Tells whether the value is only a placeholder. An empty one is meant if it clears a field that holds no secret.
 * @param {HTMLElement} field
 * @param {string} value
 */
function lacksValue(field, value) {
  return value ? value.includes(MASK) : !fieldValue(field) || isSecretField(field);
}

/** @param {HTMLElement} field */
function isSecretField(field) {
  return secrets.inspect(field) || seemsSecret(field);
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
