// Hashes a capture, so that the worker can tell cheaply whether a page has changed.

import { isOnScreen } from "../dom/geometry.js";
import { hashText } from "../dom/text.js";

/**
 * Completes the two hashes of a redacted capture: `content` for what a model reads, and `look` for what is on screen.
 * @param {FrameCapture} data
 */
export function addFingerprints(data) {
  data.content = hashText(0, data.url);
  data.look = hashText(data.look, data.viewport.join());
  data.nodes.forEach((node, index) => {
    const words = node.text ?? node.value ?? "";
    const state = node.checked ? `${words}✓` : words;
    if (node.box || node.checked) data.content = hashText(data.content + data.keys[index], state);
    if (node.checked || isOnScreen(node.box, data.viewport))
      data.look = hashText(data.look + data.keys[index], state + node.box);
  });
}
