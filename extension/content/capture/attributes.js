// Reads an element's attributes into its node of a snapshot.

import { MASK } from "../../generated/constants.js";
import { isOnScreen } from "../dom/geometry.js";
import { hashText, MAX_STRING_LENGTH } from "../dom/text.js";
import { KIND_ATTRIBUTES } from "../privacy/redaction.js";

const CLICKABLE_ATTRIBUTES = new Set(["onclick", "onmousedown", "onpointerdown", "contenteditable"]);
// Other attributes say little to a model, and `data-*` often holds tokens.
const KEPT_ATTRIBUTES = new Set(
  `alt autocomplete class contenteditable disabled download for href id label lang list multiple name placeholder
   readonly rel required role tabindex title type value`.split(/\s+/),
);
// Sites name elements for their own tests in these. One of them is kept, under the first name.
const TEST_ID_ATTRIBUTES = new Set(["data-testid", "data-test", "data-test-id", "data-cy", "data-qa"]);

const { min } = Math; // See dom/tree.js on properties of the window.

/**
 * Copies the attributes that are kept, and adds all that are on the screen to the hash of the frame's look.
 * @param {Element} element
 * @param {SnapshotNode} node
 * @param {FrameCapture} frame
 * @param {boolean} isHidden by the user, so that only the kind of the element may be told
 * @returns {number} how many characters were copied
 */
export function readAttributes(element, node, frame, isHidden) {
  const onScreen = isOnScreen(node.box, frame.viewport);
  let characters = 0;
  for (const name of element.getAttributeNames()) {
    const isTestId = TEST_ID_ATTRIBUTES.has(name) && (name === "data-testid" || !node.attributes?.["data-testid"]);
    const kept = isTestId || KEPT_ATTRIBUTES.has(name) || name.startsWith("aria-");
    if (CLICKABLE_ATTRIBUTES.has(name)) node.clickable = true;
    if (!kept && !onScreen) continue;
    const value = element.getAttribute(name) ?? "";
    // Style sheets can key on any attribute.
    if (onScreen) frame.look = hashText(hashText(frame.look, name), value.slice(0, 300));
    if (!kept) continue;
    node.attributes ??= {};
    node.attributes[isTestId ? "data-testid" : name] = isHidden && value && !KIND_ATTRIBUTES.has(name) ? MASK : value;
    characters += min(value.length, MAX_STRING_LENGTH);
  }
  if (node.attributes?.contenteditable === "") node.attributes.contenteditable = "true";
  if (node.attributes?.contenteditable === "false") node.clickable = undefined;
  return characters;
}
