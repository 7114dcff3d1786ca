// The answer to an alert, confirm or prompt box is a step. dialog-hook.js says when one opens and closes.

import { clampText } from "../dom/text.js";
import { secrets } from "../privacy/secrets.js";
import { nextTimestamp } from "./clock.js";
import { edits } from "./edits.js";
import { steps } from "./steps.js";

/** @import { Moment } from "./steps.js" */

class Dialogs {
  /** @type {{ moment: Moment, message: string } | null} */
  #open = null;

  /**
   * Captures the page when a dialog opens, and records the answer when it closes.
   * @param {DialogReport} report it comes from the page's world, so nothing in it is taken for granted
   */
  handleEvent(report) {
    if (report.isOpen) {
      this.#open = { moment: steps.momentBefore(null), message: `${report.message}` };
      return;
    }
    if (!this.#open) return;
    const { moment, message } = this.#open;
    this.#open = null;
    const text = clampText(secrets.maskAnswer(message, `${report.text}`));
    edits.close();
    const op = report.isAccepted ? "ACCEPT" : "DISMISS";
    steps.record({ ...moment, at: nextTimestamp() }, op, text, null, { message: clampText(secrets.mask(message)) });
  }
}

export const dialogs = new Dialogs();
