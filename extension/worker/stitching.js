// Joins the captures of a tab's frames into one snapshot, in the coordinates of the top page.

const MAX_ELEMENTS = 50_000;
const SMALLEST_FRAME = 8;

/**
 * @typedef {object} Stitched
 * @property {Snapshot} snapshot
 * @property {Map<string, number[]>} indices for each frame that was placed, where its nodes went
 * @property {Map<string, (box: Rect) => Rect>} places for each of them, where a box of its own page lies on the whole
 * @property {Set<string>} onScreen the tokens of the frames that a picture would show
 * @property {Rect[]} secretBoxes with frames that could not be read, since they may show anything
 * @property {number} skipped how many frames could not be read
 */

/**
 * Joins a frame and all the frames inside it into one snapshot.
 * @param {FrameCapture} root
 * @param {Map<string, FrameCapture>} frames by token
 * @returns {Stitched}
 */
export function stitch(root, frames) {
  const { version, url, title, viewport } = root;
  /** @type {Stitched} */
  const page = {
    snapshot: { version, url, title, viewport, nodes: [], truncated: false },
    indices: new Map(),
    places: new Map(),
    onScreen: new Set(),
    secretBoxes: [],
    skipped: 0,
  };
  let elementsLeft = MAX_ELEMENTS - elementCount(root);

  /**
   * Appends a frame's nodes, and those of the frames inside it.
   * @param {FrameCapture} frame
   * @param {number} parent
   * @param {(box: Rect) => Rect} place
   * @param {Rect | null} opening the part of the screen through which the frame shows
   */
  function add(frame, parent, place, opening) {
    const { nodes } = page.snapshot;
    const embeddings = new Map(frame.embeddings.map((embedding) => [embedding.node, embedding]));
    /** @type {number[]} */
    const indices = [];
    page.indices.set(frame.token, indices);
    page.places.set(frame.token, place);
    page.snapshot.truncated ||= frame.truncated;
    if (opening) page.onScreen.add(frame.token);
    page.secretBoxes.push(...frame.secretBoxes.map(place).flatMap((box) => visiblePart(box, opening)));

    frame.nodes.forEach((node, index) => {
      const box = node.box && place(node.box);
      indices.push(nodes.length);
      nodes.push({ ...node, box, parent: indices[node.parent] ?? parent });
      const embedding = embeddings.get(index);
      if (!embedding || !box || Math.min(box[2], box[3]) < SMALLEST_FRAME) return;
      const inner = frames.get(embedding.token ?? "");
      if (inner && !page.indices.has(inner.token) && elementCount(inner) <= elementsLeft) {
        elementsLeft -= elementCount(inner);
        add(
          inner,
          indices[index],
          (innerBox) => place(embedded(innerBox, inner, embedding)),
          visiblePart(box, opening)[0] ?? null,
        );
      } else {
        page.skipped++;
        page.secretBoxes.push(...visiblePart(box, opening));
      }
    });
  }

  add(root, -1, (box) => box, viewport);
  return page;
}

/**
 * Converts a box of an inner page to the coordinates of the page around it.
 * @param {Rect} box
 * @param {FrameCapture} inner
 * @param {Embedding} embedding
 * @returns {Rect}
 */
function embedded([x, y, width, height], { viewport }, { origin, scale }) {
  const box = [
    origin[0] + scale * (x - viewport[0]),
    origin[1] + scale * (y - viewport[1]),
    scale * width,
    scale * height,
  ];
  return /** @type {Rect} */ (box.map((number) => Math.round(number * 100) / 100));
}

/**
 * Clips a box to an opening.
 * @param {Rect} box
 * @param {Rect | null} opening
 * @returns {Rect[]} one box, or none
 */
function visiblePart(box, opening) {
  if (!opening) return [];
  const [x, y] = [Math.max(box[0], opening[0]), Math.max(box[1], opening[1])];
  const width = Math.min(box[0] + box[2], opening[0] + opening[2]) - x;
  const height = Math.min(box[1] + box[3], opening[1] + opening[3]) - y;
  return width > 0 && height > 0 ? [[x, y, width, height]] : [];
}

/**
 * Counts the elements of a frame.
 * @param {FrameCapture} frame
 */
function elementCount(frame) {
  return frame.keys.reduce((count, key) => count + Number(key > 0), 0);
}
