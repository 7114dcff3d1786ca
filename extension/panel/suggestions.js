// The list of suggestions. One whose value is being edited outlasts every redraw, until its owner lets go of it.

import { OPERATIONS } from "../generated/operations.js";
import { subjectOf } from "../worker/subject.js";
import { byId, describePress, fromTemplate, setValue } from "./parts.js";

/**
 * Returns the field for a suggestion's value.
 * @param {Element} item
 */
export function valueField(item) {
  return /** @type {HTMLInputElement} */ (item.querySelector("input"));
}

/**
 * Draws the suggestions, and keeps those whose values are being edited.
 * @param {Offer | null} offer
 * @param {PanelState["lastAccept"]} lastAccept
 */
export function renderSuggestions(offer, { at, subject, error }) {
  const list = byId("suggestions");
  const old = /** @type {HTMLElement[]} */ ([...list.children]);
  const used = list.dataset.acceptedAt === `${at}` || error ? null : subject;
  if (list.dataset.offer === (offer?.id ?? "") && !used && old.length) return;
  Object.assign(list.dataset, { offer: offer?.id ?? "", acceptedAt: at });
  const held = old.filter((item) => item.dataset.subject !== used && isBeingEdited(valueField(item)));
  for (const item of old) if (!held.includes(item)) item.remove();

  const items = (offer?.suggestions ?? []).map((suggestion, index) => {
    const place = held.findIndex(({ dataset }) => dataset.subject === subjectOf(suggestion));
    return fillItem(place < 0 ? newItem(suggestion) : held.splice(place, 1)[0], suggestion, index);
  });
  for (const item of held) mark(item, null);
  // An element loses the focus if it is moved, so the others are put around that one.
  const all = [...items, ...held];
  const focused = all.findIndex((item) => item.contains(document.activeElement));
  list.prepend(...all.slice(0, Math.max(focused, 0)));
  list.append(...all.slice(focused + 1));
}

/**
 * Shows the values that the worker would use. They may have been typed before the panel was opened, or in another.
 * @param {(string | null)[]} edits
 */
export function renderEdits(edits) {
  edits.forEach((edit, index) => {
    const item = byId("suggestions").querySelector(`[data-index="${index}"]`);
    if (item) setValue(valueField(item), edit ?? valueField(item).defaultValue);
  });
}

/**
 * Moves the focus to a suggestion's value.
 * @param {string} subject
 */
export function focusValue(subject) {
  const items = /** @type {HTMLElement[]} */ ([...byId("suggestions").children]);
  const item = items.find(({ dataset }) => dataset.subject === subject);
  if (item) valueField(item).focus();
}

/**
 * Tells whether the field has the focus or a changed value.
 * @param {HTMLInputElement} field
 */
function isBeingEdited(field) {
  return field.value !== field.defaultValue || field === document.activeElement;
}

/**
 * Creates the list item for a suggestion.
 * @param {Offer["suggestions"][number]} suggestion
 */
function newItem(suggestion) {
  const { op, text } = suggestion;
  const item = /** @type {HTMLElement} */ (fromTemplate("suggestion", { op, name: text }).firstElementChild);
  item.dataset.subject = subjectOf(suggestion);
  valueField(item).hidden = !OPERATIONS[op].takesValue;
  valueField(item).placeholder = op === "DONE" ? "Answer, if any" : "Enter a value";
  return item;
}

/**
 * Fills in a list item's value, score and origin, and returns the item.
 * @param {HTMLElement} item
 * @param {Offer["suggestions"][number]} suggestion
 * @param {number} index
 */
function fillItem(item, { value, score, origin, press }, index) {
  valueField(item).defaultValue = value; // This leaves an edited value alone.
  setPart(item, "score", `${Math.round(score * 100)}%`);
  const notes = [describePress(press), origin && `As in step ${origin.step} of “${origin.task}”`];
  mark(item, index, notes.filter(Boolean).join(" · "));
  return item;
}

/**
 * Sets a list item's rank, note and buttons.
 * @param {HTMLElement} item
 * @param {number | null} index in the offer, if it is in the present one
 */
function mark(item, index, note = "This is not suggested just now. Your value waits here.") {
  item.dataset.index = `${index ?? ""}`;
  setPart(item, "rank", index === null ? "–" : `${index + 1}`);
  setPart(item, "origin", note);
  const [accept, discard] = item.querySelectorAll("button");
  [accept.hidden, discard.hidden] = [index === null, index !== null];
}

/**
 * Sets the text of the part of a list item that has this class.
 * @param {Element} item
 * @param {string} name
 * @param {string} textContent
 */
function setPart(item, name, textContent) {
  Object.assign(item.querySelector(`.${name}`) ?? {}, { textContent });
}
