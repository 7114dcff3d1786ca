// Tells icons apart that have no name, by what they draw.

import { hashText } from "../dom/text.js";

const SHAPES = "path,use,circle,ellipse,rect,line,polyline,polygon";
const GEOMETRY = "d href xlink:href points cx cy r rx ry x y x1 y1 x2 y2 width height".split(" ");
// An icon has a few shapes. These limits keep a chart from slowing the capture down.
const MAX_SHAPES = 16;
const MAX_VALUE_LENGTH = 1000;

/**
 * Returns a short hash of an `<svg>`'s shapes, or an empty string if it has none. Its size and colour do not count.
 * @param {Element} svg
 */
export function iconHash(svg) {
  const shapes = svg.querySelectorAll(SHAPES);
  let hash = 0;
  for (let index = 0; index < shapes.length && index < MAX_SHAPES; index++) {
    const shape = shapes[index];
    hash = hashText(hash, shape.localName);
    for (const name of shape.getAttributeNames().sort()) {
      if (!GEOMETRY.includes(name)) continue;
      const value = shape.getAttribute(name) ?? "";
      // The address of a sprite sheet changes with each build of a site, and the symbol's id does not.
      hash = hashText(
        hash,
        name.endsWith("href") ? value.replace(/^.*#/, "") : name + value.slice(0, MAX_VALUE_LENGTH),
      );
    }
  }
  return shapes.length ? (hash >>> 0).toString(16).padStart(8, "0") : "";
}
