// Normalises, shortens and hashes text.

export const MAX_STRING_LENGTH = 5000;

const { imul } = Math; // See tree.js on properties of the window.

/**
 * Replaces each run of white space by one space, and trims the ends.
 * @param {string} text
 */
export function collapseSpace(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * Cuts a string to the longest that is stored, and replaces lone surrogates, which UTF-8 cannot carry.
 * @param {string} text
 */
export function clampText(text) {
  return (text.length > MAX_STRING_LENGTH ? text.slice(0, MAX_STRING_LENGTH) : text).toWellFormed();
}

/**
 * Returns the FNV-1a hash of a text, continuing from a seed.
 * @param {number} seed
 * @param {string} text
 */
export function hashText(seed, text) {
  let hash = imul(seed ^ 0x811c9dc5, 0x01000193);
  for (let i = 0; i < text.length; i++) hash = imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash;
}
