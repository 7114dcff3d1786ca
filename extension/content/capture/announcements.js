// Collects the messages that a page puts into its live regions, such as toasts, which may be gone by the next capture.
// https://www.w3.org/TR/wai-aria-1.2/#live_region_roles

import { MASK } from "../../generated/constants.js";
import { fieldOf, fieldValue } from "../dom/fields.js";
import { isDrawn } from "../dom/geometry.js";
import { clampText, collapseSpace } from "../dom/text.js";
import { drawnChildren, matches, selfAndAncestors, styleOf } from "../dom/tree.js";
import { secrets } from "../privacy/secrets.js";
import { captures } from "./captures.js";
import { changes } from "./changes.js";

const ALERTS = "[role=alert],[aria-live=assertive]";
const LIVE_REGIONS = `:is(${ALERTS},[role=status],[aria-live=polite],output):not([aria-live=off])`;
const SCAN_DELAY_MS = 50;
// Some apps declare their whole content a live region.
const MAX_VISITS = 500;
const MAX_TEXT_LENGTH = 300;
const LEVELS_TO_A_FIELD = 5;

class Announcements {
  /** @type {((announcement: Protocol.Announcement, at: number) => void) | null} */
  #listener = null;
  /** @type {Map<Text, string>} What the live regions showed at the last scan. */
  #shown = new Map();
  /** When the first change since the last scan came, or 0 if there has been none. */
  #changedAt = 0;

  /**
   * Starts to report messages, beginning with those that the page shows already.
   * @param {(announcement: Protocol.Announcement, at: number) => void} listener
   */
  watch(listener) {
    if (this.#listener) return;
    this.#listener = listener;
    changes.onMutation = () => this.#scanSoon();
    // A message that came with the document is as old as the server's response.
    const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    this.#changedAt = Math.ceil(performance.timeOrigin + (load?.responseStart ?? 0));
    this.flush();
  }

  /** Stops reporting. What appears meanwhile is reported, with the document's own time, by the next `watch`. */
  stop() {
    this.#listener = null;
  }

  /** Reports the lines that are new in each live region. */
  flush() {
    changes.flush();
    const [at, listener] = [this.#changedAt, this.#listener];
    this.#changedAt = 0;
    if (!at || !listener) return;
    const earlier = this.#shown;
    this.#shown = new Map();
    const roots = [document, ...(captures.latest?.shadowRoots ?? [])];
    for (const region of roots.flatMap((root) => [...root.querySelectorAll(LIVE_REGIONS)])) {
      const lines = secrets.liesInHidden(region) || isAtEmptyField(region) ? [] : linesIn(region);
      for (const text of lines.flat()) this.#shown.set(text, text.data);
      const added = lines.filter((line) => line.some((text) => text.data.trim() && earlier.get(text) !== text.data));
      const text = collapseSpace(added.map((line) => line.map(({ data }) => data).join("")).join(" "));
      if (text) listener({ role: matches(region, ALERTS) ? "alert" : "status", text: redacted(text) }, at);
    }
  }

  /** Schedules one scan for all the changes of the next moment. */
  #scanSoon() {
    if (this.#changedAt || !this.#listener) return;
    this.#changedAt = Date.now();
    setTimeout(() => this.flush(), SCAN_DELAY_MS);
  }
}

/**
 * Tells whether a region shares a wrapper with one empty field, and with no button that has words. A form that is reset
 * says there for a moment that the field is required. If that stays, the next capture has it.
 * @param {Element} region
 */
function isAtEmptyField(region) {
  if (!region.textContent?.trim()) return false;
  for (const wrapper of selfAndAncestors(region).slice(0, LEVELS_TO_A_FIELD)) {
    const fields = [...wrapper.querySelectorAll("input,textarea")].filter(isDrawn).flatMap((one) => fieldOf(one) ?? []);
    if (!fields.length) continue;
    const hasButton = [...wrapper.querySelectorAll("button")].some((button) => button.textContent?.trim());
    return fields.length === 1 && !fieldValue(fields[0]) && !hasButton;
  }
  return false;
}

/**
 * Returns the text nodes that a region draws, by line. Fields, hidden elements and inner regions are left out.
 * @param {Element} region
 */
function linesIn(region) {
  /** @type {Text[][]} */
  const lines = [[]];
  let visitsLeft = MAX_VISITS;
  /** @type {(element: Element) => void} */
  const visit = (element) => {
    const { display } = styleOf(element);
    const isSkipped = fieldOf(element) || secrets.isHidden(element) || (display !== "contents" && !isDrawn(element));
    const isBlock = !/^(inline|contents)$/.test(display) || matches(element, "br");
    if (isBlock) lines.push([]);
    const children = isSkipped ? [] : drawnChildren(element);
    for (const child of Array.isArray(children) ? children : children.childNodes) {
      if (visitsLeft-- < 0) break;
      if (child instanceof Text) lines[lines.length - 1].push(child);
      else if (child instanceof Element && !matches(child, LIVE_REGIONS)) visit(child);
    }
    if (isBlock) lines.push([]);
  };
  visit(region);
  return lines;
}

/**
 * Masks and shortens a message. A region may also echo a secret that is too short to be masked everywhere.
 * @param {string} text
 */
function redacted(text) {
  const field = fieldOf(document.activeElement);
  const typed = field && secrets.inspect(field) ? fieldValue(field).replace(/\s/g, "") : "";
  const masked = secrets.mask(text);
  const echoesField = typed !== "" && masked.replace(/\s/g, "").includes(typed);
  const echoesKeypad = secrets.keypadKeys.size > 0 && /\d/.test(masked);
  return echoesField || echoesKeypad ? MASK : clampText(masked.slice(0, MAX_TEXT_LENGTH));
}

export const announcements = new Announcements();
