// What every page does: signing in from a link, shortcuts, the way back to the list, and following a job.

import { replaceKeepingTicks } from "./forms.js";

const FOLLOW_MS = 1000;

/** @param {HTMLFormElement} form */
function signIn(form) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    history.replaceState(null, "", location.pathname);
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
  if (field || event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":popover-open")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const target = document.querySelector(`[data-key~="${CSS.escape(key)}"]`);
  if (!(target instanceof HTMLElement) || (event.repeat && !target.matches("a"))) return;
  event.preventDefault();
  if (target.matches("input,textarea")) target.focus();
  else target.click();
}

/** Draws the part with `data-follow` anew for as long as the server gives it that attribute. */
async function follow() {
  for (let part = followed(); part; part = followed()) {
    await new Promise((resolve) => setTimeout(resolve, FOLLOW_MS));
    const response = await fetch(part.dataset.follow ?? "").catch(() => null);
    const latest = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html").getElementById(part.id);
    if (latest && latest.outerHTML !== part.outerHTML) replaceKeepingTicks(part, latest);
  }
}

function followed() {
  return /** @type {HTMLElement | null} */ (document.querySelector("[data-follow]"));
}

const signInForm = document.forms.namedItem("sign-in");
if (signInForm) signIn(signInForm);

addEventListener("keydown", onKey);
// The way back to the list leads to the filters and the page that it was left with.
if (document.querySelector("[data-filters]")) sessionStorage.setItem("list", location.search);
for (const link of document.querySelectorAll("a[data-list]")) {
  /** @type {HTMLAnchorElement} */ (link).search = sessionStorage.getItem("list") ?? "";
}
/** @type {HTMLElement | null} */ (document.querySelector("[data-open]"))?.showPopover();
follow();
