// Which entry of a list the keys have reached, and whether a key chooses it.

import { captures } from "../capture/captures.js";
import { changes } from "../capture/changes.js";
import { fieldOf } from "../dom/fields.js";
import { isDrawn, isInSight } from "../dom/geometry.js";
import { roleOf } from "../dom/roles.js";
import { collapseSpace } from "../dom/text.js";
import { drawnContains, matches, referencedBy, selfAndAncestors, tagOf } from "../dom/tree.js";
import { secrets } from "../privacy/secrets.js";
import { steps } from "./steps.js";

/** @import { Capture } from "../capture/snapshot.js" */

export const LIST_ENTRIES =
  "[role=option],[role=menuitem],[role=menuitemradio],[role=menuitemcheckbox],[role=treeitem]";

class Choices {
  /** @type {{ field: Element, at: number } | null} The last press of an arrow key in a field. */
  #arrow = null;
  /** @type {{ ids: string[], before: Capture } | null} The latest run of steps that only moved through a list. */
  #browsing = null;

  /**
   * Notes that an arrow key was pressed in a field.
   * @param {Element} field
   */
  arrowPressed(field) {
    changes.flush();
    this.#arrow = { field, at: Date.now() };
  }

  /**
   * Returns the entry that the keys have highlighted, if there is one.
   * @param {Element} field or the list itself
   */
  highlighted(field) {
    const [named] = referencedBy(field, "aria-activedescendant");
    if (named && isDrawn(named) && isInSight(named)) return named;
    return (named && visibleDuplicateOf(named)) ?? this.#restyled(field);
  }

  /**
   * Returns the highlighted entry, or else the focused element if it may be one.
   * @param {Element} focused
   */
  current(focused) {
    const hasSibling = [focused.previousElementSibling, focused.nextElementSibling].some(
      (sibling) => sibling && tagOf(sibling) === tagOf(focused),
    );
    const mayBeEntry = matches(focused, `${LIST_ENTRIES},li,li > *`) || hasSibling;
    return this.highlighted(focused) ?? (mayBeEntry && !fieldOf(focused) ? focused : undefined);
  }

  /**
   * Tells whether a key has led to another entry of the same list.
   * @param {Element} entry
   * @param {Element} focused before the key
   */
  hasMovedFrom(entry, focused) {
    const { activeElement } = /** @type {Document | ShadowRoot} */ (focused.getRootNode());
    const next = activeElement && this.current(activeElement);
    return Boolean(next && next !== entry && roleOf(next) === roleOf(entry));
  }

  /**
   * Notes that the last step moved from one entry to another.
   * @param {string} previous the id of the step before it
   * @param {Capture} before
   */
  browsed(previous, before) {
    const run = this.#browsing?.ids.at(-1) === previous ? this.#browsing : { ids: [], before };
    this.#browsing = { ...run, ids: [...run.ids, steps.lastId] };
  }

  /** Takes back the keys that led to an entry, since the click on it says the same. */
  retractBrowsing() {
    steps.retract(this.#latestBrowsing?.ids ?? []);
    this.#browsing = null;
  }

  /**
   * Begins to watch what the present event does with an entry.
   * @param {Element} entry
   * @param {Capture} capture from before the event
   * @returns {() => boolean} tells afterwards whether the page has chosen the entry
   */
  watch(entry, capture) {
    const words = secrets.mask(collapseSpace(entry.textContent));
    const isTicked = () => matches(entry, "[aria-selected=true],[aria-checked=true]");
    const [wasTicked, beforeBrowsing] = [isTicked(), this.#latestBrowsing?.before];
    const isSurelyEntry = matches(entry, `${LIST_ENTRIES},:not(:focus)`);
    let isClicked = false;
    const listening = new AbortController();
    entry.addEventListener("click", () => (isClicked = true), { signal: listening.signal });
    return () => {
      listening.abort();
      if (isClicked || (isTicked() && !wasTicked)) return true;
      const isClosed = !isDrawn(entry);
      if (!words || !(isClosed || isSurelyEntry)) return false;
      // Some lists show each entry in their button as soon as the keys reach it.
      const earlier = textsOutsideLists((isClosed && beforeBrowsing) || capture);
      const later = textsOutsideLists(captures.take({ anchor: document.activeElement }));
      return [...later].some(
        ([key, text]) => !earlier.has(key) && (text.includes(words) || (text.length > 1 && words.includes(text))),
      );
    };
  }

  get #latestBrowsing() {
    return this.#browsing?.ids.at(-1) === steps.lastId ? this.#browsing : null;
  }

  /**
   * Returns the entry that the last arrow key restyled. A list that tells screen readers nothing gives the entry a
   * class or a style that its siblings lack.
   * @param {Element} field
   */
  #restyled(field) {
    const arrow = this.#arrow;
    if (arrow?.field !== field) return undefined;
    changes.flush();
    const touched = [...changes.touchedSince(arrow.at)].filter((element) => {
      const siblings = [...(element.parentElement?.children ?? [])].filter(
        (other) => other.localName === element.localName,
      );
      const standsOut =
        siblings.length > 1 &&
        siblings.every((other) => other === element || stylingWeight(other) < stylingWeight(element));
      return standsOut && element.textContent.trim() && isDrawn(element) && !drawnContains(element, field);
    });
    return touched.at(-1);
  }
}

/**
 * Returns the texts and values that a capture shows, each under a key that also says which element has it.
 * @param {Capture} capture
 */
function textsOutsideLists({ data: { nodes, keys } }) {
  const inEntry = new Set();
  /** @type {Map<string, string>} */
  const texts = new Map();
  nodes.forEach(({ parent, attributes, box, text, value }, index) => {
    const words = collapseSpace(text ?? value ?? "");
    if (inEntry.has(parent) || /^(option|menuitem\w*|treeitem)$/.test(attributes?.role ?? "")) inEntry.add(index);
    else if (box && words) texts.set(`${keys[text ? parent : index]} ${words}`, words);
  });
  return texts;
}

/**
 * Counts the classes, inline styles and state attributes that the element has of its own.
 * @param {Element} element
 */
function stylingWeight(element) {
  const marks = ["aria-selected", "data-highlighted", "data-active", "data-selected"];
  const flagged = marks.filter((name) => !/^(null|false)$/.test(`${element.getAttribute(name)}`));
  return element.classList.length + /** @type {HTMLElement} */ (element).style?.length + flagged.length;
}

/**
 * Returns the visible element with the same text as a hidden entry. Some lists keep a copy of their entries out of
 * sight for screen readers, and draw other elements.
 * @param {Element} copy
 */
function visibleDuplicateOf(copy) {
  const names = [copy.getAttribute("aria-label"), copy.textContent].map((text) => collapseSpace(text ?? ""));
  for (const holder of selfAndAncestors(copy).slice(2, 5)) {
    const shown = [...holder.querySelectorAll("*")].filter((element) => isDrawn(element) && isInSight(element));
    for (const name of names.filter(Boolean)) {
      const duplicate = shown.findLast((element) => collapseSpace(element.textContent) === name);
      if (duplicate) return duplicate;
    }
  }
  return undefined;
}

export const choices = new Choices();
