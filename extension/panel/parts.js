// Small helpers for drawing the panel. Text from pages and users is only ever set as text.

/**
 * Returns an element of the panel.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * Sets an element's text, and hides the element if there is none.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

/**
 * Sets a field's value, and leaves the caret alone if it has that value already.
 * @param {HTMLInputElement} field
 * @param {string} value
 */
export function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

/**
 * Returns a copy of a template with texts filled in.
 * @param {string} id
 * @param {Record<string, string>} texts by class name
 */
export function fromTemplate(id, texts) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(id));
  const item = /** @type {DocumentFragment} */ (template.content.cloneNode(true));
  for (const [name, text] of Object.entries(texts)) item.querySelector(`.${name}`)?.append(text);
  return item;
}

/**
 * Returns how a press differs from a plain click, or an empty string.
 * @param {PressOptions} press
 */
export function describePress({ modifiers = [], button = "left", click_count: count = 1 } = {}) {
  const parts = [
    count > 1 && "double click",
    button !== "left" && `${button} button`,
    modifiers.length > 0 && `${modifiers.join("+")} held`,
  ];
  return parts.filter(Boolean).join(", ");
}

/**
 * Returns a new element that holds a text.
 * @param {string} tag
 * @param {string} textContent
 */
export function createElement(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}

/**
 * Shows or hides elements.
 * @param {Record<string, boolean>} visibility by id
 */
export function show(visibility) {
  for (const [id, isVisible] of Object.entries(visibility)) byId(id).hidden = !isVisible;
}
