// Only the worker learns that the user went back, reloaded or entered an address, and by then the page is gone.
// So the top frame leaves it a capture as it departs, and says whether the page itself was the cause.

const SAME_DEPARTURE_MS = 1000;
const CONSEQUENCE_MS = 3000;

class Departures {
  #toldAt = 0;

  /** @param {NavigateEvent} event */
  navigate = (event) => {
    if (event.navigationType !== "traverse") {
      // The browser's own Reload and address bar fire no such event.
      if (!event.destination.sameDocument) this.#tell(true, null);
      return;
    }
    const followsStep = !event.userInitiated && Date.now() - steps.recordedAt < CONSEQUENCE_MS;
    const [to, from] = [event.destination.index, navigation.currentEntry?.index ?? -1];
    this.#tell(followsStep, Math.min(to, from) < 0 ? null : to < from ? "BACK" : "FORWARD");
  };

  beforeunload = () => {
    if (Date.now() - this.#toldAt > SAME_DEPARTURE_MS) this.#tell(false, null);
  };

  /** @param {number} by how many pages an accepted suggestion goes forward */
  traverse(by) {
    steps.recordedAt = 0; // It is a step itself, and no consequence of the last one.
    history.go(by);
  }

  /** The page is back from the back/forward cache. */
  reset() {
    this.#toldAt = 0;
  }

  /**
   * @param {boolean} isByPage
   * @param {Departure["direction"]} direction
   */
  #tell(isByPage, direction) {
    if (!link.listening || !document.documentElement) return;
    this.#toldAt = Date.now();
    const capture = isByPage ? null : steps.momentBefore(null).capture.data;
    link.post({ type: "departure", capture, direction, offer: steps.offer }, randomId(), steps.nextTime());
  }
}

const departures = new Departures();
