// What every page does: signing in from a link, shortcuts, the way back to the list, and following a job.

import { replaceKeepingTicks } from "./forms.js";
import { forgetInvitation, showInvitation } from "./invitation.js";
import { labelCells } from "./tables.js";

const FOLLOW_MS = 1000;
const TYPE_AHEAD_MS = 1000;

let typedInListAt = -Infinity;

/** @param {HTMLFormElement} form */
function signIn(form) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    history.replaceState(null, "", location.pathname + location.search);
    form.token.value = token;
    form.submit();
  } else if (location.pathname === "/") {
    location.replace(new URL(".", form.action));
  }
}

/**
 * An element names its keys in `data-key`.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  const field = event.target instanceof Element && event.target.closest("input:not([type=checkbox]),textarea,select");
  if (field instanceof HTMLElement && event.key === "Escape") field.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":popover-open")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (field && !passesKey(field, key, event.timeStamp)) return;
  const target = document.querySelector(`[data-key~="${CSS.escape(key)}"]`);
  if (!(target instanceof HTMLElement) || (event.repeat && !target.matches("a"))) return;
  event.preventDefault();
  if (target.matches("input,textarea")) target.focus();
  else target.click();
}

/**
 * Tells whether a list lets a key act as a shortcut. It names such keys in `data-passes-keys`, and keeps them while
 * a word is being typed into it.
 * @param {Element} field
 * @param {string} key
 * @param {number} time
 */
function passesKey(field, key, time) {
  const isNamed = field.matches(`[data-passes-keys~="${CSS.escape(key)}"]`);
  if (isNamed && time - typedInListAt > TYPE_AHEAD_MS) return true;
  if (key.length === 1 && field.matches("select")) typedInListAt = time;
  return false;
}

/** Redraws the part with `data-follow`, and any with `data-live`, for as long as the server gives it that attribute. */
async function follow() {
  for (let part = followed(); part; part = followed()) {
    await new Promise((resolve) => setTimeout(resolve, FOLLOW_MS));
    const response = await fetch(part.dataset.follow ?? "").catch(() => null);
    const text = await response?.text().catch(() => "");
    if (response?.status === 401) return location.assign(part.dataset.follow ?? "");
    const page = new DOMParser().parseFromString(text ?? "", "text/html");
    labelCells(page);
    for (const old of [part, ...document.querySelectorAll("[data-live]")]) {
      const latest = page.getElementById(old.id);
      if (latest && latest.outerHTML !== old.outerHTML) replaceKeepingTicks(old, latest);
    }
  }
}

function followed() {
  return /** @type {HTMLElement | null} */ (document.querySelector("[data-follow]"));
}

const signInForm = document.forms.namedItem("sign-in");
if (signInForm) signIn(signInForm);

addEventListener("keydown", onKey);
labelCells(document);
document.querySelector("[data-signs-out]")?.addEventListener("submit", forgetInvitation);
const invitation = document.getElementById("invitation");
if (invitation instanceof HTMLTemplateElement) showInvitation(invitation);
// The way back to the list leads to the filters and the page that it was left with.
if (document.querySelector("[data-filters]")) sessionStorage.setItem("list", location.search);
for (const link of document.querySelectorAll("a[data-list]")) {
  /** @type {HTMLAnchorElement} */ (link).search = sessionStorage.getItem("list") ?? "";
}
/** @type {HTMLElement | null} */ (document.querySelector("[data-open]"))?.showPopover();
follow();
