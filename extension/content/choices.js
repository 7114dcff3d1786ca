// Which entry of a list the keys have highlighted, while the focus stays in the list's field.

const OPTIONS = "[role=option],[role=menuitem],[role=menuitemradio],[role=menuitemcheckbox],[role=treeitem]";

class Choices {
  /** @type {{ field: Element, at: number } | null} The last press of an arrow key in a field. */
  #arrow = null;

  /** @param {Element} field */
  arrowPressed(field) {
    changes.catchUp();
    this.#arrow = { field, at: Date.now() };
  }

  /** @param {Element} field or the list itself */
  highlighted(field) {
    const [named] = referencedBy(field, "aria-activedescendant");
    if (named && isDrawn(named) && isInSight(named)) return named;
    return (named && visibleTwinOf(named)) ?? this.#restyled(field);
  }

  /**
   * A list that tells screen readers nothing gives the entry a class or a style that its siblings lack.
   * @param {Element} field
   */
  #restyled(field) {
    const arrow = this.#arrow;
    if (arrow?.field !== field) return undefined;
    changes.catchUp();
    const touched = [...changes.touchedSince(arrow.at)].filter((each) => {
      const siblings = [...(each.parentElement?.children ?? [])].filter((other) => other.localName === each.localName);
      const standsOut = siblings.length > 1 && siblings.every((other) => other === each || look(other) < look(each));
      return standsOut && each.textContent.trim() && isDrawn(each) && !drawnContains(each, field);
    });
    return touched.at(-1);
  }
}

/**
 * How much it is styled by itself.
 * @param {Element} element
 */
function look(element) {
  const marks = ["aria-selected", "data-highlighted", "data-active", "data-selected"];
  const flagged = marks.filter((name) => !/^(null|false)$/.test(`${element.getAttribute(name)}`));
  return element.classList.length + /** @type {HTMLElement} */ (element).style?.length + flagged.length;
}

/**
 * Some lists keep a copy of their entries out of sight for screen readers, and draw other elements.
 * @param {Element} copy
 */
function visibleTwinOf(copy) {
  const names = [copy.getAttribute("aria-label"), copy.textContent].map((each) => collapseSpace(each ?? ""));
  for (const holder of lineage(copy).slice(2, 5)) {
    const shown = [...holder.querySelectorAll("*")].filter((each) => isDrawn(each) && isInSight(each));
    for (const name of names.filter(Boolean)) {
      const twin = shown.findLast((each) => collapseSpace(each.textContent) === name);
      if (twin) return twin;
    }
  }
  return undefined;
}

const choices = new Choices();
