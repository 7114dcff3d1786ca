// Only a real pointer makes `:hover` match, so for an accepted hover the page's own rules are repeated for its element.

import { selfAndAncestors } from "../dom/tree.js";

class HoverStyle {
  #sheet = new CSSStyleSheet();

  /**
   * Styles the element and its ancestors as if the pointer were over it.
   * @param {Element} element
   */
  applyTo(element) {
    const paths = selfAndAncestors(element)
      .filter((ancestor) => ancestor.getRootNode() === document)
      .map(pathTo);
    const rules = [...document.styleSheets].flatMap(readableRules).map((rule) => rule.cssText);
    const hovering = rules.filter((text) => text.includes(":hover"));
    this.#sheet.replaceSync(hovering.join("\n").replace(/(?<!\\):hover\b/g, `:is(:hover,${paths})`));
    this.remove();
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, this.#sheet];
  }

  remove() {
    const sheets = document.adoptedStyleSheets;
    if (sheets.includes(this.#sheet)) document.adoptedStyleSheets = sheets.filter((sheet) => sheet !== this.#sheet);
  }
}

/**
 * Returns the rules of a sheet that mention `:hover`, within their media queries. Another origin's sheet cannot be
 * read.
 * @param {CSSStyleSheet} sheet
 * @returns {{ cssText: string }[]}
 */
function readableRules(sheet) {
  /** @type {(rule: CSSRule) => { cssText: string }[]} */
  const hoverRules = (rule) => {
    if (rule instanceof CSSImportRule) return rule.styleSheet ? readableRules(rule.styleSheet) : [];
    if (rule instanceof CSSStyleRule || !(rule instanceof CSSGroupingRule)) return [rule];
    const inner = [...rule.cssRules].flatMap(hoverRules).filter(({ cssText }) => cssText.includes(":hover"));
    return [{ cssText: `${rule.cssText.split("{")[0]}{${inner.map(({ cssText }) => cssText).join("")}}` }];
  };
  try {
    return [...sheet.cssRules].flatMap(hoverRules);
  } catch {
    return [];
  }
}

/**
 * Returns a selector for just this element, which needs no attribute to be written.
 * @param {Element} element
 * @returns {string}
 */
function pathTo(element) {
  const parent = element.parentElement;
  return parent
    ? `${pathTo(parent)}>:nth-child(${[...parent.childNodes].filter((node) => node instanceof Element).indexOf(element) + 1})`
    : ":root";
}

export const hoverStyle = new HoverStyle();
