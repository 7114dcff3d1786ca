// Keeps what was typed into a form until the server has confirmed that it is saved.
// A field has its stored value in `data-saved`. A form with `data-draft` keeps its other values under that name.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {{ value: string, base: string }} Draft `base` is the stored value from when the typing began. */

const SENT = "drafts that were sent";

/** @param {ParentNode} part */
export function savedFields(part) {
  return /** @type {Field[]} */ ([...part.querySelectorAll("[data-saved]")]);
}

/** @param {Field} field */
function savedValue({ dataset }) {
  return (dataset.saved ?? "").replace(/\r\n?/g, "\n");
}

/** @param {Field} field */
export function isChanged(field) {
  return field.value !== savedValue(field);
}

/** @param {Field} field */
function keyOf({ form, name }) {
  return JSON.stringify(["draft", document.body.dataset.member, form?.dataset.draft, name]);
}

/** @param {Field} field @returns {Draft | null} */
function draftOf(field) {
  return JSON.parse(sessionStorage.getItem(keyOf(field)) ?? "null");
}

/** @param {Field} field */
export function keepDraft(field) {
  field.classList.toggle("unsaved", isChanged(field));
  const base = draftOf(field)?.base ?? savedValue(field);
  if (isChanged(field)) sessionStorage.setItem(keyOf(field), JSON.stringify({ value: field.value, base }));
  else sessionStorage.removeItem(keyOf(field));
}

/**
 * Tells whether saving the field would overwrite a value that was stored after the typing began.
 * @param {Field} field
 */
export function isOutdated(field) {
  const draft = draftOf(field);
  return draft !== null && draft.base !== savedValue(field) && !("alwaysSent" in field.dataset);
}

/** @param {Field[]} fields whose drafts are to go once the server has confirmed the save */
export function noteSent(fields) {
  sessionStorage.setItem(SENT, JSON.stringify(fields.map(keyOf)));
}

/** @param {Field} field */
function showNewerValue(field) {
  const notice = Object.assign(document.createElement("p"), { className: "banner", role: "status" });
  const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet" });
  button.textContent = "Use that";
  button.onclick = () => {
    field.value = savedValue(field);
    keepDraft(field);
    notice.remove();
  };
  notice.append(`Since you began typing, someone changed this to “${savedValue(field)}”. `, button);
  (field.closest("form > *") ?? field).after(notice);
}

/** Drops the drafts whose save the server has confirmed with `#saved`, and puts the others back into their fields. */
export function restoreDrafts() {
  if (location.hash === "#saved") {
    for (const key of JSON.parse(sessionStorage.getItem(SENT) ?? "[]")) sessionStorage.removeItem(key);
    history.replaceState(null, "", location.pathname + location.search);
  }
  sessionStorage.removeItem(SENT);
  for (const field of savedFields(document)) {
    field.value = draftOf(field)?.value ?? field.value;
    keepDraft(field);
    if (isOutdated(field)) showNewerValue(field);
    document
      .querySelector(`[popovertarget="${field.form?.id}"]:not(.unsaved)`)
      ?.classList.toggle("unsaved", isChanged(field));
  }
}
