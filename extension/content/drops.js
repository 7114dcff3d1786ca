// The steps that hand something over: a drag, and an upload.

/**
 * @param {Moment} moment of the press that began it
 * @param {MouseEvent} release
 */
function recordDrag(moment, release) {
  const { capture, target } = moment;
  const root = /** @type {Document} */ ((innermostTarget(release) ?? document).getRootNode());
  // What is carried lies under the pointer itself, and so may a copy of it that the page has made since.
  const under = root
    .elementsFromPoint(release.x, release.y)
    .find((each) => capture.elements.has(each) && !(target && drawnContains(target, each)));
  const destination =
    under && !matches(under, "html,body") ? (capture.elements.get(controlOf(under))?.index ?? null) : null;
  edits.close();
  steps.record(moment, "DRAG", "", null, { destination, drop_point: pagePoint(release) });
}

/**
 * Only the files' names are read.
 * @param {Element} target
 * @param {FileList | { name: string }[] | null | undefined} files
 */
function recordUpload(target, files) {
  if (!files?.length) return;
  const names = [...files].map(({ name }) => name).join(", ");
  edits.close();
  const moment = { ...steps.momentBefore(target), hovers: [] };
  steps.record(moment, "UPLOAD", secrets.liesInHidden(target) ? MASK : fit(secrets.mask(names)));
}
