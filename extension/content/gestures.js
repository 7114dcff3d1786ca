// Reads intentions from the user's own events. It only listens: nothing is stopped, delayed or sent again.

const DRAG_PIXELS = 6;
const SCROLL_FOLLOWS_MS = 2000;
const PRESSED_BY_ENTER = "a[href],button,summary,input,[role],[tabindex],[onclick]";
const PRESSED_BY_SPACE = `:is(${CONTROLS},[role=listbox],[role=menu]):not(a[href]:not([role]),[role=link])`;
const SCROLL_KEYS = /^(Arrow\w+|Page\w+|Home|End| )$/;

class Gestures {
  /** @type {{ ids: string[], at: number, target: Element, x: number, y: number } | null} */
  #press = null;
  /** @type {{ ids: string[], at: number }} The steps of the current double or triple click. */
  #run = { ids: [], at: 0 };
  /** @type {Moment | null} Before an arrow key that may move the choice among radio buttons. */
  #beforeArrow = null;
  #scrollIntentAt = 0;

  /**
   * The step is sent here, not at `click`: the target may vanish, or the page navigate, before that comes.
   * @param {PointerEvent} event
   */
  pointerdown(event) {
    const hit = innermostTarget(event);
    this.#press = null;
    if (!hit || !event.isPrimary) return;
    // The middle button opens a link in a new tab.
    if (event.button !== 0 && !(event.button === 1 && controlOf(hit).matches("a[href]"))) return;
    if (event.pointerType === "touch" || isOnScrollbar(event, hit)) this.wheel();
    if (isOnScrollbar(event, hit)) return;

    const field = fieldOf(hit);
    if (edits.isEditing(field)) return; // The caret moves, or the list opens again.
    if (field instanceof HTMLSelectElement) {
      edits.abandonIfUnchanged();
      edits.prepare(field);
      return;
    }
    const target = field ?? controlOf(hit);
    if (field && edits.wasJustPressed(field)) return;
    edits.close();
    if (!field && target.matches("html,body")) {
      steps.note("background_click");
    } else if (!target.matches(":disabled")) {
      const moment = steps.momentBefore(target);
      const ids = steps.record(moment, "CLICK");
      this.#press = { ids, at: moment.at, target, x: event.clientX, y: event.clientY };
      edits.pressed(ids, moment);
      if (field && isPicker(field)) edits.prepare(field);
    }
  }

  /** @param {PointerEvent} event */
  pointerup(event) {
    const press = this.#press;
    if (!press || Math.hypot(event.clientX - press.x, event.clientY - press.y) < DRAG_PIXELS) return;
    if (fieldOf(press.target)) return;
    const released = innermostTarget(event);
    const slidOff = isDrawn(press.target) && !(released && drawnContains(press.target, released));
    if (isSelectingText(press.target)) {
      this.#withdraw();
    } else if (slidOff || (!press.target.matches(CONTROLS) && isFarFrom(event, press))) {
      this.#withdraw();
      steps.note("drag");
    }
  }

  /** The browser took over: a finger scrolls, or something is being dragged. */
  pointercancel() {
    this.#withdraw();
  }

  /** @param {MouseEvent} event */
  click(event) {
    const target = innermostTarget(event);
    if (this.#beforeArrow && target instanceof HTMLInputElement && target.type === "radio") {
      steps.record({ ...this.#beforeArrow, ...described(target) }, "CLICK");
      this.#beforeArrow = null;
    }
    const press = this.#press;
    if (!press) return;
    this.#press = null;
    if (event.detail <= 1) this.#run = { ids: [], at: press.at };
    const run = this.#run;
    run.ids.push(...press.ids);
    // A double click selects a word, whether or not the page has a use for it. Its handlers run after this one.
    if (event.detail <= 1 || !isSelectingText(press.target)) return;
    setTimeout(() => {
      changes.catchUp();
      if (changes.lastAt < run.at) steps.retract(run.ids.splice(0));
    });
  }

  /** On macOS a click with Control held opens the menu. */
  contextmenu() {
    this.#withdraw();
  }

  /** @param {KeyboardEvent} event */
  keydown(event) {
    const target = innermostTarget(event);
    this.#beforeArrow = null;
    // Chrome's autofill sends key events that have no key. 229 marks a key that an input method took.
    if (!target || !event.key || event.isComposing || event.keyCode === 229) return;
    const field = fieldOf(target);
    if (field) {
      this.#keyInField(event, field);
      return;
    }
    const activates = event.key === "Enter" ? PRESSED_BY_ENTER : event.key === " " ? PRESSED_BY_SPACE : null;
    if (activates && target.matches(activates) && !target.matches("html,body")) {
      if (event.repeat) return;
      const submitsForm = event.key === "Enter" && target.matches("input[type=checkbox],input[type=radio]");
      recordNow(activeDescendant(target) ?? target, submitsForm ? "ENTER" : "CLICK");
    } else if (event.key.startsWith("Arrow") && target.matches("input[type=radio]")) {
      edits.close();
      this.#beforeArrow = steps.momentBefore(target);
    } else if (event.key.startsWith("Arrow") && target.matches("[role=tab],[role=radio]")) {
      recordIfChoiceMoves(target);
    } else if (SCROLL_KEYS.test(event.key)) {
      this.wheel();
    }
  }

  /** @param {Event} event `beforeinput`, `paste`, `cut` or `compositionstart` */
  beforeinput(event) {
    const field = fieldOf(innermostTarget(event));
    if (field) expectChange(field);
  }

  /** @param {Event} event */
  input(event) {
    const target = innermostTarget(event);
    if (target instanceof HTMLInputElement && target.type === "file") steps.note("file");
    const field = fieldOf(target);
    if (!field) return;
    // Autofill gives no warning. A script's `execCommand` gives none either, but names its `inputType`.
    const isScripted = event instanceof InputEvent && !/^(|insertReplacementText)$/.test(event.inputType);
    if (edits.field !== field && !isScripted) edits.prepare(field, valuesBeforeAutofill(field));
    if (edits.field !== field) return;
    edits.update(field);
    settleAfterHandlers(field, false);
  }

  focusout() {
    // Opening a date picker takes the focus from the window, but not from the field.
    if (document.hasFocus()) edits.abandonIfUnchanged();
  }

  /** @param {PointerEvent} event */
  pointerover(event) {
    const target = innermostTarget(event);
    if (target && !event.buttons) hovers.entered(target, steps.offer);
  }

  wheel() {
    this.#scrollIntentAt = Date.now();
  }

  /** Scripts scroll too, and their events are just as trusted. */
  scrollend() {
    if (Date.now() - this.#scrollIntentAt > SCROLL_FOLLOWS_MS) return;
    this.#scrollIntentAt = 0;
    steps.note("scroll", `${Math.round(scrollX)},${Math.round(scrollY)}`);
  }

  /** @param {DragEvent} event */
  drop(event) {
    steps.note(event.dataTransfer?.files.length ? "file" : "drag");
  }

  /**
   * @param {KeyboardEvent} event
   * @param {HTMLElement} field
   */
  #keyInField(event, field) {
    const isPlainEnter = event.key === "Enter" && !event.shiftKey && !(field instanceof HTMLSelectElement);
    if (isPlainEnter && field instanceof HTMLInputElement) {
      const option = activeDescendant(field);
      if (!event.repeat) recordNow(option ?? field, option ? "CLICK" : "ENTER");
    } else if (isPlainEnter) {
      this.#enterInEditor(event, field);
    } else if (mayChangeValue(event, field)) {
      expectChange(field);
    }
  }

  /**
   * Here Enter makes a new line, unless the page takes it to mean "send". Only the outcome tells.
   * @param {KeyboardEvent} event
   * @param {HTMLElement} field
   */
  #enterInEditor(event, field) {
    /** @returns {number} */
    const size = () => (field instanceof HTMLTextAreaElement ? field.value : field.innerHTML).length;
    const [moment, sizeBefore] = [steps.momentBefore(field), size()];
    setTimeout(() => {
      if (!event.defaultPrevented || size() > sizeBefore) return;
      edits.close();
      steps.record(moment, "ENTER");
    });
  }

  #withdraw() {
    if (this.#press) steps.retract(this.#press.ids);
    this.#press = null;
  }
}

/**
 * @param {Element} target
 * @param {OriginalOp} op
 */
function recordNow(target, op) {
  edits.close();
  steps.record(steps.momentBefore(target), op);
}

/**
 * Scripted tabs and radio buttons follow the arrow keys without any click.
 * @param {Element} current
 */
function recordIfChoiceMoves(current) {
  const moment = steps.momentBefore(current);
  setTimeout(() => {
    const next = /** @type {Document} */ (current.getRootNode()).activeElement;
    const isChosen = next !== current && next?.matches("[aria-selected=true],[aria-checked=true]");
    if (!next || !isChosen || !moment.capture.elements.has(next)) return;
    edits.close();
    steps.record({ ...moment, ...described(next) }, "CLICK");
  });
}

/** @param {HTMLElement} field */
function expectChange(field) {
  edits.prepare(field);
  settleAfterHandlers(field, true);
}

/**
 * Editors and input masks cancel the event and write the text themselves, or reformat it afterwards.
 * @param {HTMLElement} field
 * @param {boolean} mayEmpty a page that empties the field after an `input` has taken the value, as tag lists do
 */
function settleAfterHandlers(field, mayEmpty) {
  setTimeout(() => {
    if (field.isConnected && (fieldValue(field) || (mayEmpty && field.isContentEditable))) edits.update(field);
  });
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} field
 */
function mayChangeValue({ key, ctrlKey, metaKey }, field) {
  if (isPicker(field)) return key !== "Tab";
  return ([...key].length === 1 && !ctrlKey && !metaKey) || /^(Backspace|Delete)$/.test(key);
}

/**
 * The option that the arrow keys have highlighted while the focus stayed on the list or its field.
 * @param {Element} element
 */
function activeDescendant(element) {
  return referencedBy(element, "aria-activedescendant").find(isDrawn);
}

/**
 * Autofill may write every field before it reports the first. The last capture knows what they held.
 * @param {HTMLElement} field
 */
function valuesBeforeAutofill(field) {
  const filled = [...(steps.latest?.values ?? [])].filter(
    ([each]) => each === field || (each.matches(":autofill") && each !== edits.field),
  );
  return new Map([[field, ""], ...filled]);
}

/**
 * @param {MouseEvent} event
 * @param {Element} element
 */
function isOnScrollbar(event, element) {
  if (element === document.documentElement) {
    return event.clientX >= element.clientWidth || event.clientY >= element.clientHeight;
  }
  if (!/auto|scroll/.test(getComputedStyle(element).overflow) || fieldOf(element)) return false;
  const scrollsDown = element.scrollHeight > element.clientHeight;
  const scrollsAcross = element.scrollWidth > element.clientWidth;
  const besideContent = event.offsetX >= element.clientWidth || event.offsetX < 0;
  return (scrollsDown && besideContent) || (scrollsAcross && event.offsetY >= element.clientHeight);
}

/**
 * @param {MouseEvent} event
 * @param {{ x: number, y: number }} press
 */
function isFarFrom(event, press) {
  return Math.hypot(event.clientX - press.x, event.clientY - press.y) > 8 * DRAG_PIXELS;
}

/**
 * Double-clicking a control selects its text too, but there the clicks count.
 * @param {Element} pressed
 */
function isSelectingText(pressed) {
  if (fieldOf(pressed) || pressed.matches(CONTROLS) || getComputedStyle(pressed).cursor === "pointer") return false;
  const selection = getSelection();
  return Boolean(selection?.toString().trim()) && getComputedStyle(pressed).userSelect !== "none";
}

const gestures = new Gestures();
