// Reads what the user means by a press, a drag or the wheel. No event is stopped, delayed or sent again.

import { changes } from "../capture/changes.js";
import { CONTROLS, controlOf } from "../dom/controls.js";
import { fieldOf, isPicker } from "../dom/fields.js";
import { distanceBetween, isDrawn, isWithin, pagePoint } from "../dom/geometry.js";
import { modifiersOf } from "../dom/modifiers.js";
import { isOnScrollbar } from "../dom/scrolling.js";
import { drawnContains, innermostTarget, matches, selfAndAncestors } from "../dom/tree.js";
import { offers } from "../overlay/offers.js";
import { describeElement } from "../privacy/labels.js";
import { afterHandlers } from "./after-handlers.js";
import { LIST_ENTRIES } from "./choices.js";
import { doubleClicks, isSelectingText } from "./double-clicks.js";
import { recordDrag, recordUpload } from "./drops.js";
import { edits } from "./edits.js";
import { hovers } from "./hovers.js";
import { scrolls } from "./scrolls.js";
import { steps } from "./steps.js";

/** @import { Moment } from "./steps.js" */

const DRAG_PIXELS = 6;

/**
 * @typedef {object} Press
 * @property {string[]} ids of the steps that it has made
 * @property {Moment} moment
 * @property {Element} target
 * @property {PressOptions} options
 * @property {DOMRect} box of the target
 * @property {number} x
 * @property {number} y
 */

class PointerGestures {
  /** @type {Press | null} */
  #press = null;
  /** @type {Moment | null} Before the drag that the browser is carrying out. */
  #beforeDrag = null;
  /** @type {Moment | null} Before a press of the right button, which is a step only if the page takes it. */
  #beforeRightClick = null;

  /**
   * Records a CLICK. Waiting for `click` would lose steps: the target may vanish, or the page navigate, before that.
   * @param {PointerEvent} event
   */
  pointerdown(event) {
    const hit = innermostTarget(event);
    this.#press = this.#beforeDrag = this.#beforeRightClick = null;
    if (!hit || !event.isPrimary) return;
    if (event.button === 2) this.#beforeRightClick = momentBeforePress(event, fieldOf(hit) ?? controlOf(hit));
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
    const moment = momentBeforePress(event, target);
    /** @type {PressOptions} */
    const options = { modifiers: modifiersOf(event), button: event.button === 1 ? "middle" : "left" };
    const ids = steps.record(moment, "CLICK", "", null, options);
    this.#press = { ids, moment, target, options, box: target.getBoundingClientRect(), x: event.x, y: event.y };
    edits.pressed(ids, moment);
    if (field && isPicker(field)) edits.prepare(field);
  }

  /**
   * Turns the press into a drag, a choice from a menu or nothing, if the pointer has moved.
   * @param {PointerEvent} event
   */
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
      changes.flush();
      // Sliding off a button is how people take a press back.
      const isTakenBack = isControl && !wasCarried && changes.lastAt <= press.moment.at;
      this.#withdraw();
      if (!isTakenBack && press.moment.target) recordDrag(press.moment, event);
    }
  }

  /**
   * Retracts the press when the browser takes over: a finger scrolls, or something is being dragged.
   * @param {PointerEvent} event
   */
  pointercancel(event) {
    const press = this.#press;
    this.#withdraw();
    if (press?.moment.target) this.#beforeDrag = press.moment;
    const hit = innermostTarget(event);
    if (event.pointerType !== "touch" || !hit) return;
    if (press) scrolls.expectAfter(hit, { ...press.moment, ...describeElement(null), point: null, hovers: [] });
    else scrolls.expect(hit);
  }

  /**
   * Completes the press, which may be one of a double click.
   * @param {MouseEvent} event
   */
  click(event) {
    const press = this.#press;
    if (!press) return;
    this.#press = null;
    hovers.forget(); // A press may be held for a while, and most pages answer only now.
    doubleClicks.click(press, event);
  }

  /**
   * Records a right click if the page shows a menu of its own. The browser's menu is no step.
   * @param {MouseEvent} event
   */
  contextmenu(event) {
    // A long touch opens the menu too, and so does a click with Control held on macOS.
    const [moment, isStandIn] = [this.#press?.moment ?? this.#beforeRightClick, this.#press !== null];
    const modifiers = modifiersOf(event).filter((name) => !(isStandIn && name === "Control"));
    this.#withdraw();
    this.#beforeRightClick = null;
    if (!moment) return;
    afterHandlers(() => {
      changes.flush();
      if (event.defaultPrevented) {
        edits.close();
        steps.record(moment, "CLICK", "", null, { modifiers, button: "right" });
      } else if (changes.lastAt >= moment.at) {
        hovers.forget(); // What has appeared is not the work of a hover.
      }
    });
  }

  /**
   * Notes a hover, which a later press may turn into a step.
   * @param {PointerEvent} event
   */
  pointerover(event) {
    const target = innermostTarget(event);
    if (target && !event.buttons) hovers.entered(target, offers.current);
  }

  /**
   * Prepares for a scroll.
   * @param {WheelEvent} event
   */
  wheel(event) {
    const target = innermostTarget(event);
    if (!target || event.ctrlKey) return; // With Control it zooms.
    if (event.cancelable) scrolls.expect(target);
    else scrolls.expectLate(target);
  }

  /**
   * Records the end of a native drag, or files that were dropped.
   * @param {DragEvent} event
   */
  drop(event) {
    const [moment, target] = [this.#beforeDrag, innermostTarget(event)];
    this.#beforeDrag = null;
    if (moment) recordDrag(moment, event);
    else if (target && !target.matches("input[type=file]")) recordUpload(controlOf(target), event.dataTransfer?.files);
  }

  /** Retracts the steps of the present press. */
  #withdraw() {
    if (this.#press) steps.retract(this.#press.ids);
    this.#press = null;
  }
}

/**
 * Captures the page before a press, which has no target if it is on the background.
 * @param {PointerEvent} event
 * @param {Element} target
 */
function momentBeforePress(event, target) {
  const isBackground = matches(target, "html,body") && !fieldOf(target);
  const aim = { point: pagePoint(event), approachedAt: hovers.approachedAt() };
  return { ...steps.momentBefore(isBackground ? null : target), ...aim };
}

/**
 * Returns the entry on which a press is released, if that same press opened its menu.
 * @param {Press} press
 * @param {Element} released
 */
function entryOpenedBy({ moment }, released) {
  const entry = selfAndAncestors(released).find((ancestor) => matches(ancestor, LIST_ENTRIES));
  return entry && !moment.capture.showed(entry) ? entry : null;
}

export const pointer = new PointerGestures();
