// Only the worker learns that the user went back, reloaded or entered an address, and by then the page is gone.
// So the top frame leaves it a capture as it unloads, and says whether the page itself was the cause.

import { randomId } from "../dom/identity.js";
import { offers } from "../overlay/offers.js";
import { nextTimestamp } from "./clock.js";
import { steps } from "./steps.js";
import { workerLink } from "./worker-link.js";

const SAME_UNLOAD_MS = 1000;
const CONSEQUENCE_MS = 3000;

class UnloadSnapshots {
  #postedAt = 0;

  /**
   * Reports a navigation that the page starts, or a move through its history.
   * @param {NavigateEvent} event
   */
  navigate = (event) => {
    if (event.navigationType !== "traverse") {
      // The browser's own Reload and address bar fire no such event.
      if (!event.destination.sameDocument) this.#post(true, null);
      return;
    }
    const followsStep = !event.userInitiated && Date.now() - steps.recordedAt < CONSEQUENCE_MS;
    const [to, from] = [event.destination.index, navigation.currentEntry?.index ?? -1];
    this.#post(followsStep, Math.min(to, from) < 0 ? null : to < from ? "BACK" : "FORWARD");
  };

  beforeunload = () => {
    if (Date.now() - this.#postedAt > SAME_UNLOAD_MS) this.#post(false, null);
  };

  /**
   * Goes back or forward for an accepted suggestion.
   * @param {number} by how many pages an accepted suggestion goes forward
   */
  traverse(by) {
    steps.recordedAt = 0; // It is a step itself, and no consequence of the last one.
    history.go(by);
  }

  /** Forgets the last unload, because the page is back from the back/forward cache. */
  reset() {
    this.#postedAt = 0;
  }

  /**
   * Posts the unload snapshot to the outbox.
   * @param {boolean} isByPage
   * @param {UnloadSnapshot["direction"]} direction
   */
  #post(isByPage, direction) {
    if (!workerLink.listening || !document.documentElement) return;
    this.#postedAt = Date.now();
    const capture = isByPage ? null : steps.momentBefore(null).capture.data;
    workerLink.post({ type: "departure", capture, direction, offer: offers.current }, randomId(), nextTimestamp());
  }
}

export const unloadSnapshots = new UnloadSnapshots();
