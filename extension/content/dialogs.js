// The answer to an alert, confirm or prompt box is a step. dialog-hook.js says when one opens and closes.

class Dialogs {
  /** @type {{ moment: Moment, message: string } | null} */
  #open = null;

  /** @param {DialogNews} news it comes from the page's world, so nothing in it is taken for granted */
  heard(news) {
    if (news.isOpen) {
      this.#open = { moment: steps.momentBefore(null), message: `${news.message}` };
      return;
    }
    if (!this.#open) return;
    const { moment, message } = this.#open;
    this.#open = null;
    const text = fit(secrets.maskAnswer(message, `${news.text}`));
    edits.close();
    const op = news.isAccepted ? "ACCEPT" : "DISMISS";
    steps.record({ ...moment, at: steps.nextTime() }, op, text, null, { message: fit(secrets.mask(message)) });
  }
}

const dialogs = new Dialogs();
