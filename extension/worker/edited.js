// The values that the user has edited in the panel, so that the shortcut on the page uses them too.

/** @type {Map<string, string>} By subject. */
export const editedValues = new Map();

/** Tells the panel when an edit has been used up. */
export const lastAccepted = { at: 0, subject: "" };

/**
 * What a suggestion is known by from one offer to the next.
 * @param {Proposal} suggestion
 */
export function subjectOf({ op, text }) {
  return `${op} ${text}`;
}

/** @param {string} subject */
export function noteAccepted(subject) {
  editedValues.delete(subject);
  Object.assign(lastAccepted, { at: Date.now(), subject });
}
