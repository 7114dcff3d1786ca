// Carries calls from the page's JavaScript world, which Playwright reaches, to the driver's isolated world.
// The two share only the DOM, so calls travel as events on the window: text as `detail`, a node as `relatedTarget`.

/** @typedef {(name: string, json: string, node?: Node | null) => Promise<string | Node>} DriverCall */

/**
 * Returns a function that calls the driver. It takes nothing from the page's world that a page is likely to replace.
 * @param {WeakRef<ShadowRoot>[]} closedRoots those that the driver has not been told of yet
 * @returns {DriverCall | null} null if no driver answers, or if scripts are disabled and no answer would be heard
 */
// biome-ignore lint/correctness/noUnusedVariables: driver.py calls it
function connectToDriver(closedRoots) {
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
}
