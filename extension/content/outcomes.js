// What some keys and clicks meant shows only once the page's own handlers have run.
// A timer alone would do for an idle page. A busy one hands out the next gesture first, whose effects would be
// taken for this one's.

class Outcomes {
  /** @type {(() => void)[]} */
  #unread = [];

  /** @param {() => void} read is called after the page has handled the present event, and before the next gesture */
  afterHandlers(read) {
    this.#unread.push(read);
    setTimeout(() => this.readAll());
  }

  readAll() {
    for (const read of this.#unread.splice(0)) capturing(read);
  }
}

const outcomes = new Outcomes();
