// What every form does: it is sent once, with only what was changed, and nothing typed into it is lost.
// A field has its stored value in `data-saved`. A form with `data-draft` keeps its other values under that name.

const DOWNLOAD_MS = 2000;

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** @param {ParentNode} part */
function savedFields(part) {
  return /** @type {Field[]} */ ([...part.querySelectorAll("[data-saved]")]);
}

/** @param {Field} field */
function isChanged({ value, dataset }) {
  return value !== dataset.saved?.replace(/\r\n?/g, "\n");
}

/** @param {Field} field */
function draftKey({ form, name }) {
  return `draft ${form?.dataset.draft} ${name}`;
}

/** @param {Field} field */
function keepDraft(field) {
  field.classList.toggle("unsaved", isChanged(field));
  if (isChanged(field)) sessionStorage.setItem(draftKey(field), field.value);
  else sessionStorage.removeItem(draftKey(field));
}

/** After a refusal, the server has put what was typed into the page. */
function restoreDrafts() {
  for (const field of savedFields(document)) {
    field.value = sessionStorage.getItem(draftKey(field)) ?? field.value;
    keepDraft(field);
    document
      .querySelector(`[popovertarget="${field.form?.id}"]:not(.unsaved)`)
      ?.classList.toggle("unsaved", isChanged(field));
  }
}

/** @param {SubmitEvent} event */
function onSubmit(event) {
  const [form, button] = [/** @type {HTMLFormElement} */ (event.target), event.submitter];
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (document.body.ariaBusy || (question && !confirm(question))) return event.preventDefault();
  if (form.method !== "post") return;
  document.body.ariaBusy = "true";
  if (button && "downloads" in button.dataset) setTimeout(becomeReady, DOWNLOAD_MS);
  if (button && "keepsDrafts" in button.dataset) return;
  for (const field of savedFields(form)) sessionStorage.removeItem(draftKey(field));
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
  if (target instanceof HTMLElement && "saved" in target.dataset) keepDraft(/** @type {Field} */ (target));
});
addEventListener("change", ({ target }) => {
  if (target instanceof HTMLElement)
    /** @type {HTMLFormElement | null} */ (target.closest("[data-submits-on-change]"))?.requestSubmit();
});
addEventListener("submit", onSubmit);
addEventListener("formdata", (event) => leaveOutUnchanged(/** @type {FormDataEvent} */ (event)), true);
addEventListener("pageshow", becomeReady);
restoreDrafts();
