// What Playwright asks of a frame. driver.py runs it behind the extension's own content scripts, in one closure.

/** @typedef {{ token: string, key: number }} Handle An element, by its document and its key in that. */

// The middle first, then towards the edges, where a row or a backdrop is most likely to be bare.
const AIMS = [0.5, 0.25, 0.75, 0.03, 0.97].flatMap((x) => [0.5, 0.1, 0.9].map((y) => [x, y]));
const OPERATED = `${CONTROLS},[onclick]`;

const installedAt = Date.now();
/** @type {Capture | null} */
let lastCapture = null;

/** @param {number} milliseconds */
function nextChange(milliseconds) {
  return new Promise((resolve) => {
    changes.reset();
    changes.onChange = resolve;
    setTimeout(resolve, milliseconds);
  });
}

/** For how many milliseconds the document has stood still. */
function quietTime() {
  changes.catchUp();
  return document.readyState !== "complete" || isAnimated() ? 0 : Date.now() - Math.max(changes.lastAt, installedAt);
}

async function captureFrame() {
  while (!document.documentElement) await nextChange(20);
  const quiet = quietTime();
  lastCapture = captureWithoutKeypads({ unhurried: true });
  for (const root of lastCapture.shadowRoots) changes.watch(root);
  return { ...lastCapture.data, at: lastCapture.at, quiet, readyState: document.readyState };
}

/**
 * @param {string} token
 * @param {number} at the time of a capture
 */
function hasChangedSince(token, at) {
  changes.catchUp();
  return token !== documentToken || changes.lastAt >= at;
}

/** @param {Element} frame */
function nodeOfFrame(frame) {
  return lastCapture?.elements.get(frame)?.index ?? null;
}

/** @param {Handle} handle */
function elementOf({ token, key }) {
  const element = lastCapture?.elements.keys().find((each) => elementKeys.get(each) === key);
  if (token !== documentToken || !element?.isConnected) throw new Error("the element has gone");
  return element;
}

/**
 * What a press is to land on. A page that draws its own tick box hides the real one behind its label.
 * @param {Handle} handle
 */
function pressedPart(handle) {
  const element = elementOf(handle);
  const label = matches(element, TOGGLES) ? [...labelsOf(element)].find(isDrawn) : undefined;
  if (!label) return element;
  reveal(element);
  return isDrawn(element) && elementAt(element, [0.5, 0.5]) === element ? element : label;
}

/** @param {Handle} handle */
function fieldPart(handle) {
  const element = elementOf(handle);
  return fieldIn(element) ?? element;
}

/**
 * The file field that the element is, labels or holds.
 * @param {Handle} handle
 */
function filePart(handle) {
  const element = elementOf(handle);
  const parts = [element, /** @type {HTMLLabelElement} */ (element).control, element.querySelector("[type=file]")];
  return parts.find((each) => each && matches(each, "input[type=file]")) ?? null;
}

/**
 * Whether it is in sight and too tall to be so whole. Scrolling to its middle would only move the page.
 * @param {Element} element
 */
function fillsTheScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom - top > innerHeight && top < innerHeight && bottom > 0;
}

/** @param {Element} element */
function reveal(element) {
  const { top, left, bottom, right } = element.getBoundingClientRect();
  if (fillsTheScreen(element)) return;
  const isInSight = top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth;
  element.scrollIntoView({ block: isInSight ? "nearest" : "center", inline: "nearest", behavior: "instant" });
}

/**
 * @param {Element} element
 * @param {number[]} shares of its width and height
 */
function elementAt(element, [across, down]) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return /** @type {Document} */ (element.getRootNode()).elementFromPoint(x + across * width, y + down * height);
}

/**
 * A point of the element at which a press operates nothing else in it, such as a row's Delete button.
 * @param {Handle} handle
 * @param {Point | null} wished in shares of its width and height
 * @returns {{ x: number, y: number } | null} from its corner, or null if any point will do
 */
function aim(handle, wished) {
  const element = pressedPart(handle);
  const own = [element, elementOf(handle)];
  const holdsControls = [...element.querySelectorAll(OPERATED)].some((each) => !own.includes(each));
  if (!wished && !holdsControls && !fillsTheScreen(element)) return null;
  reveal(element);
  const { top, width, height } = element.getBoundingClientRect();
  /** @param {number[]} shares */
  const isClear = (shares) => {
    const hit = elementAt(element, shares);
    const line = hit ? lineage(hit) : [element];
    const inner = line.slice(0, line.indexOf(element));
    return line.includes(element) && !inner.some((each) => matches(each, OPERATED) && !own.includes(each));
  };
  const [first, last] = [Math.max(-top, 0), Math.min(innerHeight - top, height)];
  const inSight = AIMS.map(([x, y]) => [x, (first + y * (last - first)) / height]);
  const [across, down] = [...(wished ? [wished] : []), ...inSight].find(isClear) ?? wished ?? inSight[0];
  return { x: across * width - element.clientLeft, y: down * height - element.clientTop };
}

/**
 * What a step needs to know of its element, just before it acts.
 * @param {Handle} handle
 * @param {boolean} isEdit
 * @param {string} value
 */
function facts(handle, isEdit, value) {
  const element = elementOf(handle);
  const field = isEdit ? fieldIn(element) : null;
  const { role, name, caption } = described(field ?? controlOf(element));
  // A control may hand its keys to a field that is kept elsewhere, out of sight, or draw the text itself.
  const takesKeys = matches(element, `[tabindex]:not([tabindex^='-'],[role],${CONTROLS})`);
  const entry = takesKeys || /^(combobox|searchbox|textbox)$/.test(role) ? "press" : null;
  if (!field) return { role, name, caption, shownValue: secrets.mask(value), entry, options: [] };
  const options = field instanceof HTMLSelectElement ? optionsFor(field, value) : [];
  const entered = options.length ? options.map(optionLabel).join(", ") : value;
  const isSecret = isDeclaredSecret(field) || (!options.length && seemsSecret(field));
  if (isSecret) secrets.markSecret(field);
  const shownValue = isSecret && value ? MASK : secrets.mask(entered);
  return { role, name, caption, shownValue, entry: entryOf(field, value), options: options.map(({ index }) => index) };
}

/**
 * How the field gets its value.
 * @param {HTMLElement} field
 * @param {string} value
 */
function entryOf(field, value) {
  if (field instanceof HTMLSelectElement) return "choose";
  if (!accepts(field, value)) return "refuse";
  if (isPicker(field) || matches(field, "[type=number]")) return "set";
  return matches(field, "[readonly],[role=combobox],[aria-haspopup]") && !matches(field, ":focus") ? "open" : "type";
}

/**
 * The option of this label, or the only one that has its words. For a list that takes several, each that it names.
 * @param {HTMLSelectElement} list
 * @param {string} label
 * @returns {HTMLOptionElement[]}
 */
function optionsFor(list, label) {
  const exact = optionNamed(list, label);
  if (exact) return [exact];
  if (list.multiple && label.includes(", ")) {
    const each = label.split(", ").flatMap((part) => optionNamed(list, part) ?? []);
    return each.length === label.split(", ").length ? each : [];
  }
  const wanted = ` ${collapseSpace(label).toLowerCase()} `;
  const near = [...list.options].filter((each) => ` ${optionLabel(each).toLowerCase()} `.includes(wanted));
  return near.length === 1 ? near : [];
}

/**
 * @param {Handle | null} handle
 * @param {string} direction
 * @param {number | null} distance
 */
function scrollFrom(handle, direction, distance) {
  const way = DIRECTIONS.get(direction);
  return way ? scrollAround(handle && elementOf(handle), way, distance) : null;
}

/** A file field outside the document. Playwright can give it files by their paths, so they may be of any size. */
function fileCarrier() {
  return Object.assign(document.createElement("input"), { type: "file", multiple: true });
}

/**
 * @param {HTMLInputElement} carrier
 * @param {Handle} handle
 */
function dropFiles(carrier, handle) {
  const dataTransfer = new DataTransfer();
  for (const file of carrier.files ?? []) dataTransfer.items.add(file);
  for (const type of ["dragenter", "dragover", "drop"]) {
    elementOf(handle).dispatchEvent(
      new DragEvent(type, { bubbles: true, cancelable: true, composed: true, dataTransfer }),
    );
  }
}

/**
 * Brings a point of the page into sight.
 * @param {Point} point
 * @returns {Point | null} where it is on the screen, or null if a control lies there
 */
function bareSpot([x, y]) {
  if (x < scrollX || x >= scrollX + innerWidth || y < scrollY || y >= scrollY + innerHeight)
    scrollTo({ left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: "instant" });
  const hit = document.elementFromPoint(x - scrollX, y - scrollY);
  const isControl = hit && (matches(controlOf(hit), CONTROLS) || styleOf(hit).cursor === "pointer");
  return isControl ? null : [x - scrollX, y - scrollY];
}

changes.watch(document);

const driver = {
  aim,
  bareSpot,
  captureFrame,
  dropFiles,
  elementOf,
  facts,
  fieldPart,
  fileCarrier,
  filePart,
  hasChangedSince,
  /** @type {(text: string, question: string) => string} */
  masked: (text, question) => secrets.maskAnswer(question, text),
  nextChange,
  nodeOfFrame,
  pressedPart,
  quietTime,
  /** @param {Handle} handle */
  reveal: (handle) => reveal(elementOf(handle)),
  scrollFrom,
};

/** @type {DriverCall} */
async function callDriver(name, json, node) {
  const called = /** @type {Record<string, (...given: any[]) => unknown>} */ (driver)[name];
  const result = await called(...(node ? [node] : []), ...JSON.parse(json));
  return result instanceof Node ? result : JSON.stringify(result ?? null);
}
