// Identifies this document and its elements, without writing anything into the page.

export const documentToken = randomId();

/** @type {WeakMap<Element, number>} */
export const elementKeys = new WeakMap();
let lastKey = 0;

/**
 * Returns the number that identifies an element for as long as it lives.
 * @param {Element} element
 */
export function keyOf(element) {
  const key = elementKeys.get(element);
  if (key) return key;
  elementKeys.set(element, ++lastKey);
  return lastKey;
}

/** Returns a random UUID. `crypto.randomUUID` is missing on pages that are not served securely. */
export function randomId() {
  const hex = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0"));
  return hex.join("").replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-8$4-");
}
