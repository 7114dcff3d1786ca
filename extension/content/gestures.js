// Reads intentions from the user's own events. It only listens: nothing is stopped, delayed or sent again.

const DRAG_PIXELS = 6;
const PRESSED_BY_ENTER = "a[href],button,summary,input,[role],[tabindex],[onclick]";
const PRESSED_BY_SPACE = `:is(${CONTROLS},[role=listbox],[role=menu]):not(a[href]:not([role]),[role=link])`;

/**
 * @typedef {object} Press
 * @property {string[]} ids of the steps that it has made
 * @property {Moment} moment
 * @property {Element} target
 * @property {DOMRect} box of the target
 * @property {number} x
 * @property {number} y
 */

class Gestures {
  /** @type {Press | null} */
  #press = null;
  /** @type {Moment | null} Before the drag that the browser is carrying out. */
  #beforeDrag = null;
  /** @type {{ ids: string[], at: number }} The steps of the current double or triple click. */
  #run = { ids: [], at: 0 };
  /** @type {Moment | null} Before an arrow key that may move the choice among radio buttons. */
  #beforeArrow = null;

  /**
   * The step is sent here, not at `click`: the target may vanish, or the page navigate, before that comes.
   * @param {PointerEvent} event
   */
  pointerdown(event) {
    const hit = innermostTarget(event);
    this.#press = this.#beforeDrag = null;
    if (!hit || !event.isPrimary) return;
    // The middle button opens a link in a new tab.
    if (event.button !== 0 && !(event.button === 1 && controlOf(hit).matches("a[href]"))) return;
    if (isOnScrollbar(event, hit)) {
      scrolls.expect(hit);
      return;
    }

    const field = fieldOf(hit);
    if (edits.isEditing(field)) return; // The caret moves, or the list opens again.
    if (field instanceof HTMLSelectElement) {
      edits.abandonIfUnchanged();
      edits.prepare(field);
      edits.pressedAt(pagePoint(event), hovers.approachedAt());
      return;
    }
    const target = field ?? controlOf(hit);
    if (field && edits.wasJustPressed(field)) return;
    edits.close();
    if (matches(target, ":disabled")) return;
    const isBackground = !field && matches(target, "html,body");
    const aim = { point: pagePoint(event), approachedAt: hovers.approachedAt() };
    const moment = { ...steps.momentBefore(isBackground ? null : target), ...aim };
    const ids = steps.record(moment, "CLICK");
    this.#press = { ids, moment, target, box: target.getBoundingClientRect(), x: event.x, y: event.y };
    edits.pressed(ids, moment);
    if (field && isPicker(field)) edits.prepare(field);
  }

  /** @param {PointerEvent} event */
  pointerup(event) {
    const press = this.#press;
    if (!press || distanceBetween(event, press) < DRAG_PIXELS || fieldOf(press.target)) return;
    const released = innermostTarget(event);
    const entry = released && entryOpenedBy(press, released);
    if (entry) {
      steps.record({ ...steps.momentBefore(entry), point: pagePoint(event), hovers: [] }, "CLICK");
      this.#press = null;
      return;
    }
    // A page may make all but its open list deaf to the pointer, so the release need not land on the target.
    const isOver = isWithin(event, press.box) || (released && drawnContains(press.target, released));
    const slidOff = isDrawn(press.target) && !isOver;
    const wasCarried =
      isDrawn(press.target) && distanceBetween(press.target.getBoundingClientRect(), press.box) >= DRAG_PIXELS;
    const isFar = distanceBetween(event, press) > 8 * DRAG_PIXELS;
    const isControl = matches(press.target, CONTROLS);
    if (!wasCarried && isSelectingText(press.target)) {
      this.#withdraw();
    } else if (slidOff || wasCarried || (isFar && !isControl)) {
      changes.catchUp();
      // Sliding off a button is how people take a press back.
      const isTakenBack = isControl && !wasCarried && changes.lastAt <= press.moment.at;
      this.#withdraw();
      if (!isTakenBack && press.moment.target) recordDrag(press.moment, event);
    }
  }

  /**
   * The browser took over: a finger scrolls, or something is being dragged.
   * @param {PointerEvent} event
   */
  pointercancel(event) {
    const press = this.#press;
    this.#withdraw();
    if (press?.moment.target) this.#beforeDrag = press.moment;
    const hit = innermostTarget(event);
    if (event.pointerType !== "touch" || !hit) return;
    if (press) scrolls.expectAfter(hit, { ...press.moment, ...described(null), point: null, hovers: [] });
    else scrolls.expect(hit);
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
    hovers.forget(); // A press may be held for a while, and most pages answer only now.
    if (event.detail <= 1) this.#run = { ids: [], at: press.moment.at };
    const run = this.#run;
    run.ids.push(...press.ids);
    // A double click selects a word, whether or not the page has a use for it. Its handlers run after this one.
    if (event.detail <= 1 || !isSelectingText(press.target)) return;
    outcomes.afterHandlers(() => {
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
    const mayTakeText = target instanceof HTMLElement && !matches(target, `html,body,${CONTROLS}`);
    if (mayTakeText && keyInEditor(event, target)) return;
    const activates = event.key === "Enter" ? PRESSED_BY_ENTER : event.key === " " ? PRESSED_BY_SPACE : null;
    if (activates && target.matches(activates) && !target.matches("html,body")) {
      if (event.repeat) return;
      const submitsForm = event.key === "Enter" && target.matches("input[type=checkbox],input[type=radio]");
      if (choices.current(target)) choices.retractBrowsing();
      recordNow(choices.highlighted(target) ?? target, submitsForm ? "ENTER" : "CLICK");
    } else if (event.key === "Tab" && choices.current(target)) {
      recordIfTaken(event, target);
    } else if (event.key.startsWith("Arrow") && target.matches("input[type=radio]")) {
      edits.close();
      this.#beforeArrow = steps.momentBefore(target);
    } else if (event.key.startsWith("Arrow") && target.matches("[role=tab],[role=radio]")) {
      recordIfChoiceMoves(target);
    } else {
      keyOnPage(event, target);
    }
  }

  /** @param {Event} event `beforeinput`, `paste`, `cut` or `compositionstart` */
  beforeinput(event) {
    const target = innermostTarget(event);
    const field = fieldOf(target);
    if (!textInEditor(event, target) && field) expectChange(field);
  }

  /** @param {Event} event */
  compositionend(event) {
    textInEditor(event, innermostTarget(event));
  }

  /** @param {Event} event */
  input(event) {
    const target = innermostTarget(event);
    if (target instanceof HTMLInputElement && target.type === "file") {
      // Many pages hide the field behind a button of their own.
      recordUpload(isDrawn(target) || !edits.lastPressed?.isConnected ? target : edits.lastPressed, target.files);
    }
    const field = fieldOf(target);
    if (!field || isBehindEditor(field)) return;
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

  /** @param {WheelEvent} event */
  wheel(event) {
    const target = innermostTarget(event);
    if (!target || event.ctrlKey) return; // With Control it zooms.
    if (event.cancelable) scrolls.expect(target);
    else scrolls.expectLate(target);
  }

  /** @param {DragEvent} event */
  drop(event) {
    const [moment, target] = [this.#beforeDrag, innermostTarget(event)];
    this.#beforeDrag = null;
    if (moment) recordDrag(moment, event);
    else if (target && !target.matches("input[type=file]")) recordUpload(controlOf(target), event.dataTransfer?.files);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {HTMLElement} field
   */
  #keyInField(event, field) {
    const isPlainEnter = keysOf(event) === "Enter" && !(field instanceof HTMLSelectElement);
    if (/^Arrow(Up|Down)$/.test(event.key)) choices.arrowPressed(field);
    if (!isPicker(field) && keyInEditor(event, field)) return;
    const highlighted = event.key === "Tab" && field instanceof HTMLInputElement && choices.highlighted(field);
    if (isPlainEnter && field instanceof HTMLInputElement) {
      const option = choices.highlighted(field);
      if (!event.repeat) recordNow(option ?? edits.standInFor(field), option ? "CLICK" : "ENTER");
    } else if (isPlainEnter) {
      this.#enterInEditor(event, field);
    } else if (highlighted) {
      recordIfTaken(event, field);
    } else if (mayChangeValue(event, field)) {
      expectChange(field);
    } else {
      keyInField(event, field);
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
    outcomes.afterHandlers(() => {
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
 * @param {Op} op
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
  outcomes.afterHandlers(() => {
    const next = /** @type {Document} */ (current.getRootNode()).activeElement;
    const isChosen = next !== current && next?.matches("[aria-selected=true],[aria-checked=true]");
    if (!next || !isChosen || !moment.capture.elements.has(next)) return;
    edits.close();
    steps.record({ ...moment, ...described(next) }, "CLICK");
  });
}

/**
 * Records Tab as a click if it chooses the list's current entry. In other lists it only leaves.
 * @param {KeyboardEvent} event
 * @param {Element} focused a field, a list, its button or the entry itself
 */
function recordIfTaken(event, focused) {
  const entry = /** @type {Element} */ (choices.current(focused));
  const moment = { ...steps.momentBefore(entry), hovers: [] };
  const wasChosen = choices.watch(entry, moment.capture);
  outcomes.afterHandlers(() => {
    if (wasChosen()) {
      choices.retractBrowsing();
      edits.close();
      steps.record(moment, "CLICK");
    } else if (event.defaultPrevented && !fieldOf(focused)) {
      recordKeys({ ...moment, ...described(focused) }, keysOf(event));
    }
  });
}

/**
 * The entry on which a press is let go, if that same press opened its menu.
 * @param {Press} press
 * @param {Element} released
 */
function entryOpenedBy({ moment }, released) {
  const entry = lineage(released).find((each) => matches(each, OPTIONS));
  return entry && !moment.capture.showed(entry) ? entry : null;
}

/**
 * @param {{ x: number, y: number }} point
 * @param {DOMRect} box
 */
function isWithin({ x, y }, { left, top, right, bottom }) {
  return left <= x && x <= right && top <= y && y <= bottom;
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
  outcomes.afterHandlers(() => {
    if (field.isConnected && (fieldValue(field) || (mayEmpty && field.isContentEditable))) edits.update(field);
  });
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} field
 */
function mayChangeValue(event, field) {
  const { key } = event;
  return isPicker(field) ? !isShortcut(event) && !/^(Tab|Escape)$/.test(key) : /^(Backspace|Delete)$/.test(key);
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
 * @param {{ x: number, y: number }} one
 * @param {{ x: number, y: number }} other
 */
function distanceBetween(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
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
