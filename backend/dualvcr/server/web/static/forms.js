// What every form does: it is sent once, with only what was changed, and nothing typed into it is lost.

import { isChanged, isOutdated, keepDraft, noteSent, restoreDrafts, savedFields } from "./drafts.js";

const DOWNLOAD_MS = 2000;
const OVERWRITE = "Someone changed this after you began typing. Replace their value with yours?";

/** @param {SubmitEvent} event */
function onSubmit(event) {
  const [form, button] = [/** @type {HTMLFormElement} */ (event.target), event.submitter];
  const fields = button && "keepsDrafts" in button.dataset ? [] : savedFields(form);
  // After a refusal, the page has just said so.
  const overwrites = fields.some(isOutdated) && !document.querySelector("#error");
  const question = button?.dataset.confirm ?? form.dataset.confirm ?? (overwrites ? OVERWRITE : "");
  if (document.body.ariaBusy || (question && !confirm(question))) return event.preventDefault();
  if (form.method !== "post") return;
  document.body.ariaBusy = "true";
  if (button && "downloads" in button.dataset) setTimeout(becomeReady, DOWNLOAD_MS);
  noteSent(fields);
}

/** @param {FormDataEvent} event */
function leaveOutUnchanged({ target, formData }) {
  for (const field of savedFields(/** @type {HTMLFormElement} */ (target))) {
    if (!isChanged(field) && !("alwaysSent" in field.dataset)) formData.delete(field.name);
  }
}

function becomeReady() {
  document.body.ariaBusy = null;
}

/**
 * Gives a part of the page that has been drawn anew the ticks and the focus of the old one.
 * @param {Element} old
 * @param {Element} latest
 */
export function replaceKeepingTicks(old, latest) {
  /** @param {Element | null} element */
  const twinOf = (element) =>
    [...latest.querySelectorAll("input,button,a")].find((each) => each.outerHTML === element?.outerHTML);
  const focused = old.contains(document.activeElement) ? twinOf(document.activeElement) : undefined;
  for (const box of old.querySelectorAll("input:checked")) Object.assign(twinOf(box) ?? {}, { checked: true });
  old.replaceWith(latest);
  /** @type {HTMLElement | undefined} */ (focused)?.focus({ preventScroll: true });
}

addEventListener("input", ({ target }) => {
  if (target instanceof HTMLElement && "saved" in target.dataset) keepDraft(/** @type {HTMLInputElement} */ (target));
});
addEventListener("change", ({ target }) => {
  if (target instanceof HTMLElement)
    /** @type {HTMLFormElement | null} */ (target.closest("[data-submits-on-change]"))?.requestSubmit();
});
addEventListener("submit", onSubmit);
addEventListener("formdata", (event) => leaveOutUnchanged(/** @type {FormDataEvent} */ (event)), true);
addEventListener("pageshow", becomeReady);
restoreDrafts();
