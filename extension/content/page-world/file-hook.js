// Runs in the page's own world, because the events of a file field that is not in the page never reach the window.
// The field works as before. page-events.js hears these events, and does nothing unless the tab is recorded.

{
  const [dispatch, Report, Input] = [window.dispatchEvent.bind(window), CustomEvent, HTMLInputElement];
  /** @param {Event} event */
  const report = ({ target, isTrusted }) => {
    if (!isTrusted || !(target instanceof Input) || target.isConnected) return;
    dispatch(new Report("dualvcr-files", { detail: [...(target.files ?? [])].map(({ name }) => name) }));
  };
  /** @type {ProxyHandler<(...given: unknown[]) => unknown>} */
  const handler = {
    apply(open, self, given) {
      if (self instanceof Input && self.type === "file") self.addEventListener("input", report);
      return Reflect.apply(open, self, given);
    },
  };
  for (const name of ["click", "showPicker", "dispatchEvent"]) {
    Reflect.set(Input.prototype, name, new Proxy(Reflect.get(Input.prototype, name), handler));
  }
}
