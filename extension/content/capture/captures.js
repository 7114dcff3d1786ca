// Takes captures of this frame, and keeps the latest.

import { changes } from "./changes.js";
import { captureWithoutKeypads } from "./snapshot.js";

/** @import { Capture, CaptureOptions } from "./snapshot.js" */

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
