// Carries calls from the page's JavaScript world, which Playwright reaches, to the driver's isolated world.
// The two share only the DOM, so calls travel as events on the window: text as `detail`, a node as `relatedTarget`.

/** @typedef {(name: string, json: string, node?: Node | null) => Promise<string | Node>} DriverCall */

// biome-ignore lint/correctness/noUnusedVariables: driver.py runs each part in its world
const bridge = {
  /**
   * Answers the calls, in the isolated world.
   * @param {(closedRoots: WeakMap<Element, ShadowRoot>) => DriverCall} makeDriver
   */
  serve(makeDriver) {
    // Another driver cancels this event. One whose listeners `document.open` has erased does not.
    if (!dispatchEvent(new Event("dualvcr:ping", { cancelable: true }))) return;
    const closedRoots = /** @type {WeakMap<Element, ShadowRoot>} */ (new WeakMap());
    const call = makeDriver(closedRoots);
    /** @type {Node | null} */
    let given = null;
    addEventListener("dualvcr:ping", (event) => event.preventDefault());
    addEventListener("dualvcr:node", (event) => {
      given = /** @type {Node | null} */ (/** @type {FocusEvent} */ (event).relatedTarget);
      if (given instanceof ShadowRoot) closedRoots.set(given.host, given);
    });
    addEventListener("dualvcr:call", async (event) => {
      const [reply, name, json] = /** @type {CustomEvent<string>} */ (event).detail.split("\n");
      const result = await call(name, json, given).catch((error) => `!${error.message}`);
      const isText = typeof result === "string";
      dispatchEvent(isText ? new CustomEvent(reply, { detail: result }) : new FocusEvent(reply, { relatedTarget: result }));
    });
  },

  /**
   * Makes the calls, in the page's world. It takes nothing from there that a page is likely to replace.
   * @param {WeakRef<ShadowRoot>[]} closedRoots those that the driver has not been told of yet
   * @returns {DriverCall | null} null if no driver answers, or if scripts are disabled and no answer would be heard
   */
  connect(closedRoots) {
    let calls = 0;
    const isServed = () => {
      const ping = document.createEvent("Event");
      ping.initEvent("dualvcr:ping", false, true);
      return !window.dispatchEvent(ping);
    };
    /** @param {Node | null} node */
    const give = (node) => window.dispatchEvent(new FocusEvent("dualvcr:node", { relatedTarget: node }));
    const heard = [];
    window.addEventListener("dualvcr:ping", () => heard.push(true), { once: true });
    if (!(isServed() && heard.length)) return null;
    return async (name, json, node = null) => {
      if (!isServed()) return "";
      while (closedRoots.length) give(closedRoots.pop()?.deref() ?? null);
      give(node);
      const reply = `dualvcr:reply:${++calls}`;
      const request = document.createEvent("CustomEvent");
      request.initCustomEvent("dualvcr:call", false, false, `${reply}\n${name}\n${json}`);
      /** @type {CustomEvent<string> & FocusEvent} */
      const event = await new Promise((resolve) => {
        window.addEventListener(reply, /** @type {EventListener} */ (resolve), { once: true });
        window.dispatchEvent(request);
      });
      return /** @type {Node | null} */ (event.relatedTarget) ?? event.detail;
    };
  },
};
