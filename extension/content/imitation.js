// Scripted events in the place of a person's. The browser gives them no default action, so those are made here too.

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
const DRAG_STAGES = [0.1, 0.5, 1];

/**
 * @param {Element} element
 * @returns {{ target: Element, x: number, y: number }} its middle, and the innermost element there
 */
function aimAt(element) {
  const box = element.getBoundingClientRect();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  // A real click lands on the innermost element, which may be the one that listens.
  const hit = /** @type {Document} */ (element.getRootNode()).elementFromPoint(x, y);
  if (!hit || !element.contains(hit) || controlOf(hit).matches("input")) return { target: element, x, y };
  // What happens to lie in the middle of a toolbar or a row is not what was suggested.
  const line = lineage(hit);
  const parts = line.slice(0, line.indexOf(element));
  const isOtherPart = parts.some((part, level) => holdsOtherParts(line[level + 1], part));
  return { target: isOtherPart ? element : hit, x, y };
}

/**
 * Fires a pointer event and its twin for the mouse.
 * @param {"down" | "up" | "move" | "over" | "enter"} type
 * @param {ReturnType<typeof aimAt>} place
 * @returns {boolean} whether the page let the default action happen
 */
function firePointer(type, { target, x, y }, buttons = 0) {
  const init = { ...mouseAt(x, y), bubbles: type !== "enter", buttons };
  target.dispatchEvent(new PointerEvent(`pointer${type}`, init));
  return target.dispatchEvent(new MouseEvent(`mouse${type}`, init));
}

/**
 * @param {number} clientX
 * @param {number} clientY
 */
function mouseAt(clientX, clientY) {
  const pointer = { pointerId: 1, pointerType: "mouse", isPrimary: true };
  return { ...pointer, bubbles: true, cancelable: true, composed: true, view: window, clientX, clientY, detail: 1 };
}

/** @param {Element} element */
function imitateClick(element) {
  const place = aimAt(element);
  if (firePointer("down", place, 1))
    /** @type {HTMLElement} */ (controlOf(place.target)).focus({ preventScroll: true });
  firePointer("up", place);
  place.target.dispatchEvent(new PointerEvent("click", mouseAt(place.x, place.y)));
}

/** @param {Element} element */
function imitateHover(element) {
  const place = aimAt(element);
  firePointer("over", place);
  for (const target of lineage(place.target).reverse()) firePointer("enter", { ...place, target });
  firePointer("move", place);
  hoverStyle.applyTo(place.target);
}

/**
 * @param {Element} target
 * @param {string} keys as Playwright spells them
 * @returns {boolean} whether the page let the default action happen
 */
function imitateKeys(target, keys) {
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

/** @param {Element} element */
function imitateEnter(element) {
  /** @type {HTMLElement} */ (element).focus();
  if (!imitateKeys(element, "Enter") || !(element instanceof HTMLInputElement)) return;
  element.dispatchEvent(new Event("change", { bubbles: true }));
  const { form } = element;
  if (!form) return;
  // Enter presses the form's first submit button, which may stand outside it.
  const buttons = /** @type {Document} */ (form.getRootNode()).querySelectorAll("button,input");
  const button = /** @type {HTMLInputElement[]} */ ([...buttons]).find(
    (each) => each.form === form && /^(submit|image)$/.test(each.type),
  );
  if (button) button.click();
  else HTMLFormElement.prototype.requestSubmit.call(form);
}

/**
 * @param {Element} source
 * @param {Element} destination
 */
function imitateDrag(source, destination) {
  const [from, to] = [aimAt(source), aimAt(destination)];
  firePointer("down", from, 1);
  const draggable = lineage(from.target).find((each) => matches(each, "[draggable=true]"));
  if (draggable) {
    const dataTransfer = new DataTransfer();
    /** @type {(target: Element, type: string, place: typeof from) => boolean} */
    const fire = (target, type, { x, y }) =>
      target.dispatchEvent(new DragEvent(type, { ...mouseAt(x, y), dataTransfer }));
    fire(draggable, "dragstart", from);
    for (const type of ["dragenter", "dragover", "drop"]) fire(to.target, type, to);
    fire(draggable, "dragend", to);
    return;
  }
  for (const share of DRAG_STAGES) {
    const [x, y] = [from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)];
    firePointer("move", { target: share < 1 ? from.target : to.target, x, y }, 1);
  }
  firePointer("up", to);
}

function closeTopmost() {
  const open = [...document.querySelectorAll("dialog:modal,[popover]:not([popover=manual]):popover-open")].at(-1);
  if (!(open instanceof HTMLDialogElement)) /** @type {HTMLElement | undefined} */ (open)?.hidePopover();
  else if (open.dispatchEvent(new Event("cancel", { cancelable: true }))) open.close();
}
