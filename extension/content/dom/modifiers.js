// Converts between the held keys of a step and those of a mouse event.

const MODIFIERS = /** @type {const} */ (["Alt", "Control", "Meta", "Shift"]);

/**
 * Returns the keys that are held during an event.
 * @param {MouseEvent} event
 */
export function modifiersOf(event) {
  return MODIFIERS.filter((name) => event.getModifierState(name));
}

/**
 * Returns the options with which a synthetic event has these keys held.
 * @param {PressOptions["modifiers"]} modifiers
 */
export function modifierFlags(modifiers = []) {
  const [altKey, ctrlKey, metaKey, shiftKey] = MODIFIERS.map((name) => modifiers.includes(name));
  return { altKey, ctrlKey, metaKey, shiftKey };
}
