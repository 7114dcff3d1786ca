// Names the target of a step, with its secrets masked.

import { MASK } from "../../generated/constants.js";
import { textBeside } from "../dom/captions.js";
import { accessibleName, MAX_NAME_LENGTH } from "../dom/names.js";
import { holdsValue, roleOf } from "../dom/roles.js";
import { clampText } from "../dom/text.js";
import { secrets } from "./secrets.js";

/**
 * Returns the role, name and caption under which a step records the element, with secrets masked.
 * @param {Element | null} target
 */
export function describeElement(target) {
  if (!target) return { target, role: "", name: "", caption: "" };
  const name = secrets.liesInHidden(target) ? MASK : accessibleName(target, secrets);
  const caption = !name && holdsValue(target) ? textBeside(target, secrets.liesInHidden) : "";
  /** @param {string} words */
  const recorded = (words) => secrets.mask(words).slice(0, MAX_NAME_LENGTH).toWellFormed();
  return { target, role: clampText(roleOf(target)), name: recorded(name), caption: recorded(caption) };
}
