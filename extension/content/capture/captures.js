// Takes captures of this frame, and keeps the latest.

import { asksForCode, digitLabels, keypadKeysIn } from "../privacy/keypads.js";
import { secrets } from "../privacy/secrets.js";
import { changes } from "./changes.js";
import { Capture } from "./snapshot.js";

/** @import { CaptureOptions } from "./snapshot.js" */

class Captures {
  /** @type {Capture | null} */
  latest = null;
  /** @type {() => Element | null} Returns the field that the user may still be typing in. */
  typingField = () => null;

  /**
   * Captures the frame, and watches the shadow roots that the capture has found.
   * @param {CaptureOptions} options
   */
  take(options) {
    changes.flush();
    this.latest = captureWithoutKeypads({ typing: this.typingField(), ...options });
    for (const root of this.latest.shadowRoots) changes.watch(root);
    return this.latest;
  }
}

export const captures = new Captures();

/**
 * Captures the frame, and again if that has shown a keypad to hide, or one that need not be hidden any more.
 * @param {CaptureOptions} options
 */
function captureWithoutKeypads(options) {
  const capture = new Capture(options);
  const [labels, hidden] = [digitLabels(capture.data.nodes), secrets.keypadKeys];
  const hasAllDigits = new Set(labels.values()).size === 10;
  if (!hasAllDigits && !hidden.size) return capture;
  const isAsked = asksForCode(capture.data);
  const found = isAsked && hasAllDigits ? keypadKeysIn(capture, labels) : [];
  secrets.keypadKeys = new Map(isAsked ? [...hidden.entries().filter(([key]) => key.isConnected), ...found] : []);
  return found.length || (hidden.size && !isAsked) ? new Capture(options) : capture;
}
