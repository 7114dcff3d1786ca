// Fires synthetic events in place of a person's. The browser gives them no default action, so those are made here too.

import { controlOf, holdsOtherParts } from "../dom/controls.js";
import { modifierFlags } from "../dom/modifiers.js";
import { matches, selfAndAncestors } from "../dom/tree.js";
import { hoverStyle } from "./hover-style.js";

/** @type {Record<string, number>} Older libraries read no other property. */
const KEY_CODES = {
  Enter: 13,
  Escape: 27,
  Tab: 9,
  Space: 32,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
};
// `button` numbers the buttons, and `buttons` has a bit for each: https://www.w3.org/TR/uievents/#dom-mouseevent-button
const BUTTONS = {
  left: { button: 0, buttons: 1 },
  middle: { button: 1, buttons: 4 },
  right: { button: 2, buttons: 2 },
};
const DRAG_STAGES = [0.1, 0.5, 1];

/**
 * Chooses where a synthetic pointer event lands on the element.
 * @param {Element} element
 * @returns {{ target: Element, x: number, y: number }} its middle, and the innermost element there
 */
export function aimAt(element) {
  const box = element.getBoundingClientRect();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  // A real click lands on the innermost element, which may be the one that listens.
  const hit = /** @type {Document} */ (element.getRootNode()).elementFromPoint(x, y);
  if (!hit || !element.contains(hit) || controlOf(hit).matches("input")) return { target: element, x, y };
  // What happens to lie in the middle of a toolbar or a row is not what was suggested.
  const ancestry = selfAndAncestors(hit);
  const parts = ancestry.slice(0, ancestry.indexOf(element));
  const isOtherPart = parts.some((part, level) => holdsOtherParts(ancestry[level + 1], part));
  return { target: isOtherPart ? element : hit, x, y };
}

/**
 * Fires a pointer event and the matching mouse event.
 * @param {"down" | "up" | "move" | "over" | "enter"} type
 * @param {ReturnType<typeof aimAt>} place
 * @param {MouseEventInit} options
 * @returns {boolean} whether the page let the default action happen
 */
function firePointer(type, { target, x, y }, options = {}) {
  const init = { ...mouseAt(x, y), bubbles: type !== "enter", ...options };
  target.dispatchEvent(new PointerEvent(`pointer${type}`, init));
  return target.dispatchEvent(new MouseEvent(`mouse${type}`, init));
}

/**
 * Returns the options for a mouse event at this point.
 * @param {number} clientX
 * @param {number} clientY
 */
function mouseAt(clientX, clientY) {
  const device = { pointerId: 1, pointerType: "mouse", isPrimary: true };
  return { ...device, bubbles: true, cancelable: true, composed: true, view: window, clientX, clientY, detail: 1 };
}

/**
 * Fires the events of a click, and moves the focus as a click would.
 * @param {Element} element
 * @param {PressOptions} options
 */
export function synthesizeClick(element, { modifiers, button = "left", click_count: count = 1 } = {}) {
  const place = aimAt(element);
  const control = /** @type {HTMLElement} */ (controlOf(place.target));
  for (let detail = 1; detail <= count; detail++) {
    const down = { ...BUTTONS[button], ...modifierFlags(modifiers), detail };
    const up = { ...mouseAt(place.x, place.y), ...down, buttons: 0 };
    if (firePointer("down", place, down)) control.focus({ preventScroll: true });
    if (button === "right") place.target.dispatchEvent(new PointerEvent("contextmenu", { ...up, ...down }));
    firePointer("up", place, up);
    const isDefault = place.target.dispatchEvent(new PointerEvent(button === "left" ? "click" : "auxclick", up));
    if (button === "middle" && isDefault && control instanceof HTMLAnchorElement) openInNewTab(control.href);
    if (detail === 2) place.target.dispatchEvent(new MouseEvent("dblclick", up));
  }
}

/**
 * Opens an address in a tab in the background, as the middle button does.
 * @param {string} href
 */
function openInNewTab(href) {
  const link = Object.assign(document.createElement("a"), { href });
  link.dispatchEvent(new MouseEvent("click", { ctrlKey: true, metaKey: true }));
}

/**
 * Fires the events of a hover, and applies the page's `:hover` rules.
 * @param {Element} element
 */
export function synthesizeHover(element) {
  const place = aimAt(element);
  firePointer("over", place);
  for (const target of selfAndAncestors(place.target).reverse()) firePointer("enter", { ...place, target });
  firePointer("move", place);
  hoverStyle.applyTo(place.target);
}

/**
 * Fires the events of a key press.
 * @param {Element} target
 * @param {string} keys as Playwright spells them
 * @returns {boolean} whether the page let the default action happen
 */
export function synthesizeKeys(target, keys) {
  const name = /(?:^|\+)([^+]+|\+)$/.exec(keys)?.[1] ?? keys;
  const held = keys.slice(0, -name.length);
  const keyCode = KEY_CODES[name] ?? (name.length === 1 ? name.toUpperCase().charCodeAt(0) : 0);
  const isOnMac = navigator.userAgent.includes("Mac");
  const init = {
    key: name === "Space" ? " " : name,
    code: /^[a-z]$/i.test(name) ? `Key${name.toUpperCase()}` : /^\d$/.test(name) ? `Digit${name}` : name,
    keyCode,
    which: keyCode,
    ctrlKey: held.includes("Control+") || (held.includes("ControlOrMeta+") && !isOnMac),
    metaKey: /\bMeta\+/.test(held) || (held.includes("ControlOrMeta+") && isOnMac),
    altKey: held.includes("Alt+"),
    shiftKey: held.includes("Shift+"),
    bubbles: true,
    cancelable: true,
    composed: true,
  };
  const types = name === "Enter" || (name.length === 1 && !held) ? ["keydown", "keypress"] : ["keydown"];
  const isDefault = types.every((type) => target.dispatchEvent(new KeyboardEvent(type, init)));
  if (isDefault && keys === "Escape") closeTopmost();
  target.dispatchEvent(new KeyboardEvent("keyup", init));
  return isDefault;
}

/**
 * Presses Enter in a field, and submits its form as the browser would.
 * @param {Element} element
 */
export function synthesizeEnter(element) {
  /** @type {HTMLElement} */ (element).focus();
  if (!synthesizeKeys(element, "Enter") || !(element instanceof HTMLInputElement)) return;
  element.dispatchEvent(new Event("change", { bubbles: true }));
  const { form } = element;
  if (!form) return;
  // Enter presses the form's first submit button, which may stand outside it.
  const buttons = /** @type {Document} */ (form.getRootNode()).querySelectorAll("button,input");
  const button = /** @type {HTMLInputElement[]} */ ([...buttons]).find(
    (control) => control.form === form && /^(submit|image)$/.test(control.type),
  );
  if (button) button.click();
  else HTMLFormElement.prototype.requestSubmit.call(form);
}

/**
 * Fires the events of a native drag if the source is draggable, and otherwise those of a pointer drag.
 * @param {Element} source
 * @param {Element} destination
 * @param {PressOptions} options
 */
export function synthesizeDrag(source, destination, { modifiers }) {
  const keys = modifierFlags(modifiers);
  const [from, to] = [aimAt(source), aimAt(destination)];
  firePointer("down", from, { ...keys, buttons: 1 });
  const draggable = selfAndAncestors(from.target).find((ancestor) => matches(ancestor, "[draggable=true]"));
  if (draggable) {
    const dataTransfer = new DataTransfer();
    /** @type {(target: Element, type: string, place: typeof from) => boolean} */
    const fire = (target, type, { x, y }) =>
      target.dispatchEvent(new DragEvent(type, { ...mouseAt(x, y), ...keys, dataTransfer }));
    fire(draggable, "dragstart", from);
    for (const type of ["dragenter", "dragover", "drop"]) fire(to.target, type, to);
    fire(draggable, "dragend", to);
    return;
  }
  for (const share of DRAG_STAGES) {
    const [x, y] = [from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)];
    firePointer("move", { target: share < 1 ? from.target : to.target, x, y }, { ...keys, buttons: 1 });
  }
  firePointer("up", to, keys);
}

function closeTopmost() {
  const open = [...document.querySelectorAll("dialog:modal,[popover]:not([popover=manual]):popover-open")].at(-1);
  if (!(open instanceof HTMLDialogElement)) /** @type {HTMLElement | undefined} */ (open)?.hidePopover();
  else if (open.dispatchEvent(new Event("cancel", { cancelable: true }))) open.close();
}
