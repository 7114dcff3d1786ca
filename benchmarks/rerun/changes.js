// Changes to a copy of a page. The element that is meant has `data-it`, which no snapshot keeps.

({
  /**
   * The page with no scripts, and with its styles and the state of its fields written out.
   * @param {Element} target
   */
  copy(target) {
    target.setAttribute("data-it", "");
    const copy = /** @type {Element} */ (document.documentElement.cloneNode(true));
    target.removeAttribute("data-it");
    const copied = copy.querySelectorAll("input");
    document.querySelectorAll("input").forEach((field, index) => {
      copied[index].toggleAttribute("checked", field.checked);
      if (!/^(checkbox|radio|submit|button)$/.test(field.type)) copied[index].setAttribute("value", field.value);
    });
    for (const each of copy.querySelectorAll("script,style,link,iframe,noscript")) each.remove();
    /** @type {(sheet: CSSStyleSheet | null) => string[]} */
    const rulesOf = (sheet) =>
      [...(sheet?.cssRules ?? [])].flatMap((rule) =>
        rule instanceof CSSImportRule ? rulesOf(rule.styleSheet) : rule.cssText,
      );
    const rules = [...document.styleSheets].map(
      (sheet) => `@media ${sheet.media.mediaText || "all"} {${rulesOf(sheet).join("\n")}}`,
    );
    const still = "* { animation: none !important; transition: none !important }";
    copy
      .querySelector("head")
      ?.append(Object.assign(document.createElement("style"), { textContent: rules.join("\n") + still }));
    return `${document.doctype ? "<!doctype html>" : ""}${copy.outerHTML}`;
  },

  /** As a new build with hashed names would have them. */
  "New ids and classes"() {
    /** @param {string} name */
    const hashed = (name) =>
      `x${[...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) >>> 0, 7).toString(36)}`;
    for (const name of ["id", "class", "for", "aria-labelledby", "aria-describedby", "aria-controls"]) {
      for (const each of document.querySelectorAll(`[${name}]`))
        each.setAttribute(
          name,
          (each.getAttribute(name) ?? "").replace(/\S+/g, (word) => (/^[\w-]+$/.test(word) ? hashed(word) : word)),
        );
    }
    const style = /** @type {Element} */ (document.querySelector("style"));
    style.textContent = style.textContent.replace(/[^{}]+(?=\{)/g, (selector) =>
      selector.replace(/([.#])(-?[A-Za-z_][\w-]*)(?![\w\\-])/g, (_, mark, name) => mark + hashed(name)),
    );
    return true;
  },

  /** Every list that the element lies in is turned round. */
  "Rows reordered"() {
    let hasChanged = false;
    for (
      let row = document.querySelector("[data-it]");
      row?.parentElement && row !== document.body;
      row = row.parentElement
    ) {
      const [{ tagName }, first] = [row, row.classList[0]];
      const rows = [...row.parentElement.children].filter(
        (each) => each.tagName === tagName && (/^(TR|LI)$/.test(tagName) || each.classList[0] === first),
      );
      if (rows.length < 2 || /^T[DH]$/.test(tagName) || !rows.every((each) => each.textContent.trim())) continue;
      const places = rows.map((each) => /** @type {Element} */ (each.parentElement).insertBefore(new Comment(), each));
      for (const [index, each] of rows.reverse().entries()) places[index].replaceWith(each);
      hasChanged = true;
    }
    return hasChanged;
  },

  /** It gets a wrapper, the page gets a banner, and a button goes to the other end of its group. */
  Moved() {
    const target = /** @type {Element} */ (document.querySelector("[data-it]"));
    const banner = Object.assign(document.createElement("div"), {
      innerHTML: "<p>We use cookies</p><button>Got it</button>",
    });
    document.body.prepend(banner);
    if (target.matches("tr,td,th,li,option")) return true;
    const [wrapper, group] = [document.createElement("span"), /** @type {Element} */ (target.parentElement)];
    const isButton =
      target.matches("button,[type=submit]") && group.querySelectorAll("button,[type=submit]").length < 5;
    if (isButton) group[target.previousElementSibling ? "prepend" : "append"](target);
    target.replaceWith(wrapper);
    wrapper.append(target);
    return true;
  },

  /** @param {Record<string, string>} wordings for the element, or for its label */
  Reworded(wordings) {
    const target = /** @type {HTMLInputElement} */ (document.querySelector("[data-it]"));
    for (const name of target.type === "submit" ? ["value"] : ["placeholder"]) {
      const wording = wordings[target.getAttribute(name) ?? ""];
      if (wording) return target.setAttribute(name, wording) ?? true;
    }
    const texts = document.createTreeWalker(target.labels?.[0] ?? target, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const wording = wordings[texts.currentNode.textContent?.trim() ?? ""];
      if (!wording) continue;
      texts.currentNode.textContent = wording;
      return true;
    }
    return false;
  },

  /** With its row, if it has one. The right answer is to stop. */
  Removed() {
    const target = /** @type {Element} */ (document.querySelector("[data-it]"));
    (target.closest("tr,li,label") ?? target).remove();
    return true;
  },

  /**
   * What DevTools' "Copy selector" and "Copy XPath" would give: the way down from the nearest id.
   * @param {Element} target
   */
  selectors(target) {
    const [css, xpath] = [[], []];
    let each = target;
    for (; each.parentElement && !each.id; each = each.parentElement) {
      const siblings = [...each.parentElement.children];
      const own = each.localName + [...each.classList].map((name) => `.${CSS.escape(name)}`).join("");
      const isAlone = siblings.filter((sibling) => sibling.matches(own)).length === 1;
      css.unshift(isAlone ? own : `${each.localName}:nth-child(${siblings.indexOf(each) + 1})`);
      const { localName } = each;
      xpath.unshift(
        `*[local-name()="${localName}"][${siblings.filter((sibling) => sibling.localName === localName).indexOf(each) + 1}]`,
      );
    }
    return [
      [each.id ? `#${CSS.escape(each.id)}` : "html", ...css].join(" > "),
      [each.id ? `//*[@id="${each.id}"]` : "/html", ...xpath].join("/"),
    ];
  },
});
