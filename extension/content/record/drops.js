// The steps that hand something over: a drag, and an upload.

import { MASK } from "../../generated/constants.js";
import { controlOf } from "../dom/controls.js";
import { pagePoint } from "../dom/geometry.js";
import { modifiersOf } from "../dom/modifiers.js";
import { clampText } from "../dom/text.js";
import { drawnContains, innermostTarget, matches } from "../dom/tree.js";
import { secrets } from "../privacy/secrets.js";
import { edits } from "./edits.js";
import { steps } from "./steps.js";

/** @import { Moment } from "./steps.js" */

/**
 * Records a DRAG step, with the element on which it was dropped.
 * @param {Moment} moment of the press that began it
 * @param {MouseEvent} release
 */
export function recordDrag(moment, release) {
  const { capture, target } = moment;
  const root = /** @type {Document} */ ((innermostTarget(release) ?? document).getRootNode());
  // What is carried lies under the pointer itself, and so may a copy of it that the page has made since.
  const under = root
    .elementsFromPoint(release.x, release.y)
    .find((element) => capture.elements.has(element) && !(target && drawnContains(target, element)));
  const destination =
    under && !matches(under, "html,body") ? (capture.elements.get(controlOf(under))?.index ?? null) : null;
  edits.close();
  steps.record(moment, "DRAG", "", null, {
    destination,
    drop_point: pagePoint(release),
    modifiers: modifiersOf(release),
  });
}

/**
 * Records an UPLOAD step. Only the files' names are read.
 * @param {Element} target
 * @param {FileList | { name: string }[] | null | undefined} files
 */
export function recordUpload(target, files) {
  if (!files?.length) return;
  const names = [...files].map(({ name }) => name).join(", ");
  edits.close();
  const moment = { ...steps.momentBefore(target), hovers: [] };
  steps.record(moment, "UPLOAD", secrets.liesInHidden(target) ? MASK : clampText(secrets.mask(names)));
}
