// What is kept of a page that is too large to capture whole while someone waits.

import { drawnChildren, selfAndAncestors } from "../dom/tree.js";

/**
 * Chooses about `count` nodes around the anchor, nearest first, and all its ancestors.
 * @param {Element} anchor
 * @param {number} count
 * @returns {Map<Node, Node[]>} each node's chosen children, in order
 */
export function surroundingsOf(anchor, count) {
  /** @type {Map<Node, Node[]>} */
  const chosen = new Map();
  let left = count;
  /** @param {Node} root */
  const takeInside = (root) => {
    const stop = left - count / 8; // One huge sibling must not use up the whole allowance.
    for (const queue = [root]; queue.length && left > stop; ) {
      const node = /** @type {Node} */ (queue.shift());
      if (!(node instanceof Element)) continue;
      const source = drawnChildren(node);
      const children = [];
      for (const child of Array.isArray(source) ? source : source.childNodes) {
        if (left-- <= stop) break;
        children.push(child);
      }
      chosen.set(node, children);
      queue.push(...children);
    }
  };
  takeInside(anchor);
  const ancestry = selfAndAncestors(anchor);
  ancestry.slice(1).forEach((parent, level) => {
    /** @type {Node[]} */
    const children = [ancestry[level]];
    const isSlot = parent instanceof HTMLSlotElement; // Its children's siblings may go to other slots.
    let [before, after] = isSlot ? [null, null] : [ancestry[level].previousSibling, ancestry[level].nextSibling];
    for (
      ;
      left > 0 && (before || after);
      before = before?.previousSibling ?? null, after = after?.nextSibling ?? null
    ) {
      if (before) children.unshift(before);
      if (after) children.push(after);
      for (const sibling of [before, after]) if (sibling && left-- > 0) takeInside(sibling);
    }
    chosen.set(parent, children);
  });
  return chosen;
}
