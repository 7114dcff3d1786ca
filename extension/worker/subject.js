// Identifies a suggestion. The panel imports this too.

/**
 * Returns what a suggestion is known by from one offer to the next.
 * @param {Proposal} suggestion
 */
export function subjectOf({ op, text, value }) {
  return op === "DONE" ? op : `${op} ${text || value}`;
}
