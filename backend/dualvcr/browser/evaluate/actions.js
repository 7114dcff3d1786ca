// Tells Python what an agent does in a page, whichever way it drives the browser.

{
  const CONTROLS = "a, button, input, select, textarea, summary, label, [role], [onclick], [contenteditable]";
  const ROWS = "tr, li, [role=row], [role=listitem], article";
  const LONGEST_TEXT = 1000;

  /** @param {string | null | undefined} text */
  const collapsed = (text) => (text ?? "").replace(/\s+/g, " ").trim().slice(0, LONGEST_TEXT);

  /** @param {any} element */
  // biome-ignore lint/performance/useDomNodeTextContent: only what is shown counts
  const shownIn = (element) => collapsed(element.innerText);

  /** @param {any} element */
  const nameOf = (element) => {
    const isButton = element.matches("[type=submit], [type=button]");
    const own = element.matches("select, textarea, [contenteditable]") ? "" : shownIn(element);
    // A label may hold its field, and with it the texts of all its options.
    const parts = [...(element.labels?.[0]?.childNodes ?? [])].filter((part) => !part.contains(element));
    const label = parts.map((part) => part.textContent).join(" ");
    const names = [element.ariaLabel, label, own, isButton && element.value];
    return (
      [...names, element.placeholder, element.title, element.name].map((name) => collapsed(name || "")).find(Boolean) ??
      ""
    );
  };

  /** @param {any} element */
  const rowOf = (element) => {
    let row = element.closest(ROWS) ?? element;
    const hasOwnText = () => [...row.querySelectorAll("*")].some((inner) => !inner.closest(CONTROLS) && shownIn(inner));
    while (!row.matches(ROWS) && row.parentElement && !hasOwnText()) row = row.parentElement;
    return shownIn(row);
  };

  /** @type {(op: string, element: any, value?: string) => void} */
  const report = (op, element, value = "") => {
    const action = { op, name: nameOf(element), value, row: op === "CLICK" ? rowOf(element) : "" };
    /** @type {any} */ (globalThis).dualvcrAction?.(JSON.stringify(action));
  };

  /** @type {(type: string, listener: (element: any, event: any) => void) => void} */
  const listen = (type, listener) =>
    addEventListener(
      type,
      (event) => {
        const [target] = event.composedPath();
        if (target instanceof Element) listener(target.closest(CONTROLS) ?? target, event);
      },
      true,
    );

  listen("click", (element) => element.matches("label") || report("CLICK", element));
  listen("keydown", (element, { key }) => key === "Enter" && report("ENTER", element));
  listen("input", (element) => {
    const isSecret = element.matches("[type=password], [autocomplete^=cc-], [autocomplete=one-time-code]");
    if (element.matches("select")) report("SELECT", element, collapsed(element.selectedOptions[0]?.text));
    else if (!element.matches("[type=checkbox], [type=radio]"))
      report("TYPE", element, isSecret ? "[masked]" : collapsed(element.value ?? shownIn(element)));
  });
}
