// The last pass over a capture: it masks secrets wherever they are repeated, and takes the fingerprints.

// These name the kind of element, so they survive even if the password is "password".
const KIND_ATTRIBUTES = new Set(["type", "role", "autocomplete", "contenteditable"]);
const LONGEST_STRING = 5000;
const MIRROR_REACH = 60;

const { imul } = Math; // See dom.js on properties of the window.

/**
 * Comes after the walk, because a secret may be repeated earlier in the document than its field.
 * @param {FrameCapture} data
 * @param {Set<number>} secretNodes those that the walk found
 */
function seal(data, secretNodes) {
  data.url = fit(secrets.mask(location.href));
  data.title = fit(secrets.mask(document.title));
  data.content = hashText(0, data.url);
  data.look = hashText(data.look, data.viewport.join());
  maskKeypadDisplays(data, secretNodes);
  maskAcrossTexts(data.nodes, secretNodes);
  data.nodes.forEach((node, index) => {
    const shownWords = node.text ?? node.value ?? "";
    const buttonText = node.tag === "input" ? node.attributes?.value : undefined;
    maskNode(node);
    const words = node.text ?? node.value ?? "";
    if (words.includes(MASK) && words !== shownWords) secretNodes.add(drawnBy(data.nodes, index));
    if (buttonText && buttonText !== node.attributes?.value) secretNodes.add(index);
    const gist = node.checked ? `${words}✓` : words;
    if (node.box || node.checked) data.content = hashText(data.content + data.keys[index], gist);
    if (node.checked || isOnScreen(node.box, data.viewport))
      data.look = hashText(data.look + data.keys[index], gist + node.box);
  });
  data.secretBoxes = [...secretNodes].flatMap((index) => {
    const box = data.nodes[index].box;
    return box && isOnScreen(box, data.viewport) ? [box] : [];
  });
}

/**
 * Masks a known secret that the page splits over several texts, and one whose label is the text before it.
 * @param {SnapshotNode[]} nodes
 * @param {Set<number>} secretNodes
 */
function maskAcrossTexts(nodes, secretNodes) {
  /** @type {{ index: number, start: number, text: string, spans: Span[] }[]} */
  const parts = [];
  let whole = "";
  nodes.forEach(({ text }, index) => {
    if (!text) return;
    const label = /^\s*\S*\d\S*\s*$/.test(text.slice(0, 200)) && `${parts.at(-1)?.text.slice(-40).trim()} `;
    const labelled = label ? valueSpans(SECRET_PATTERNS.LABELLED_SECRETS, label + text.trim()) : [];
    const isSecret = label && labelled.some(([start]) => start >= label.length);
    parts.push({ index, start: whole.length, text, spans: isSecret ? [[0, text.length]] : [] });
    whole += text;
  });
  for (const [start, end] of secrets.repeatsIn(whole)) {
    const reached = parts.filter((part) => part.start < end && start < part.start + part.text.length);
    for (const part of reached.length > 1 ? reached : [])
      part.spans.push([Math.max(start - part.start, 0), end - part.start]);
  }
  for (const { index, text, spans } of parts) {
    if (!spans.length) continue;
    nodes[index].text = replaceSpans(text, spans);
    secretNodes.add(drawnBy(nodes, index));
  }
}

/** @param {SnapshotNode} node */
function maskNode(node) {
  if (node.text) node.text = fit(secrets.mask(node.text));
  if (node.value) node.value = fit(secrets.mask(node.value));
  for (const name in node.attributes) {
    const value = node.attributes[name];
    node.attributes[name] = fit(KIND_ATTRIBUTES.has(name) ? value : secrets.mask(value));
  }
}

/**
 * For an action that came before this frame had heard of the secrets from earlier pages.
 * @param {{ capture?: FrameCapture | null, [key: string]: unknown }} change
 */
function maskAgain(change) {
  for (const key of ["name", "caption", "value", "message"]) {
    if (typeof change[key] === "string") change[key] = fit(secrets.mask(change[key]));
  }
  const { capture } = change;
  if (!capture) return;
  Object.assign(capture, { url: fit(secrets.mask(capture.url)), title: fit(secrets.mask(capture.title)) });
  capture.nodes.forEach(maskNode);
}

/**
 * A field for a code may be transparent, with elements near it that draw what it holds, a character each.
 * @param {SnapshotNode[]} nodes
 * @param {number} field
 * @param {string} value
 * @param {Set<number>} secretNodes
 */
function maskMirror(nodes, field, value, secretNodes) {
  const { box } = nodes[field] ?? {};
  if (!value || !box || !secretNodes.has(field)) return;
  const first = Math.max(field - MIRROR_REACH, 0);
  const near = nodes.slice(first, field + MIRROR_REACH).map((node, place) => ({ node, index: first + place }));
  // A text that has the whole secret is left to `seal`.
  const texts = near.filter(
    ({ node: { text, box } }) => text && box && /[\p{L}\p{N}]/u.test(text) && secrets.mask(text) === text,
  );
  const letters = value.replace(/\s/g, "").toLowerCase();
  const spelt = texts.map(({ node }) => (node.text ?? "").replace(/\s/g, "").toLowerCase());
  // One or two characters may stand anywhere by chance, so they count only under the field itself.
  const run = spelt.flatMap((_, start) => {
    let [end, sofar] = [start, ""];
    while (end < spelt.length && sofar.length < letters.length && letters.startsWith(sofar + spelt[end]))
      sofar += spelt[end++];
    const found = sofar === letters ? texts.slice(start, end) : [];
    return found.filter(({ node }) => letters.length > 2 || isOnScreen(node.box, box));
  });
  for (const { node, index } of run) {
    node.text = MASK;
    secretNodes.add(index);
  }
}

/**
 * The node whose box holds this node's pixels. An option's text has no box, and is drawn by its list.
 * @param {SnapshotNode[]} nodes
 * @param {number} index
 */
function drawnBy(nodes, index) {
  let node = nodes[index].parent;
  while (node >= 0 && /^opt(ion|group)$/.test(nodes[node].tag ?? "")) node = nodes[node].parent;
  return nodes[node]?.tag === "select" ? node : index;
}

/**
 * @param {Rect | undefined} box
 * @param {Rect} view
 */
function isOnScreen(box, view) {
  if (!box || box[1] >= view[1] + view[3] || box[1] + box[3] <= view[1]) return false;
  return box[0] < view[0] + view[2] && box[0] + box[2] > view[0];
}

/**
 * JSON can carry half a surrogate pair, but UTF-8 cannot.
 * @param {string} text
 */
function fit(text) {
  return (text.length > LONGEST_STRING ? text.slice(0, LONGEST_STRING) : text).toWellFormed();
}

/**
 * FNV-1a.
 * @param {number} seed
 * @param {string} text
 */
function hashText(seed, text) {
  let hash = imul(seed ^ 0x811c9dc5, 0x01000193);
  for (let i = 0; i < text.length; i++) hash = imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash;
}
