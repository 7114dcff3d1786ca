// On a narrow screen a table's rows become cards, in which each cell says its own heading.

/** @param {Document} page */
export function labelCells(page) {
  for (const table of page.querySelectorAll("table")) {
    const headings = [...(table.tHead?.rows[0]?.cells ?? [])].map((cell) => cell.textContent?.trim());
    for (const row of table.tBodies[0]?.rows ?? []) {
      let column = 0;
      for (const cell of row.cells) {
        if (cell.colSpan === 1 && headings[column] && cell.textContent?.trim()) cell.dataset.label = headings[column];
        column += cell.colSpan;
      }
    }
  }
}
