// Runs in the page's own world, because nothing tells an extension of alert, confirm and prompt boxes.
// The boxes work as before. record/dialogs.js hears these events, and does nothing unless the tab is recorded.

{
  const [dispatch, Report] = [window.dispatchEvent.bind(window), CustomEvent];
  /** @param {DialogReport} detail */
  const report = (detail) => dispatch(new Report("dualvcr-dialog", { detail }));

  for (const kind of /** @type {const} */ (["alert", "confirm", "prompt"])) {
    /** @type {ProxyHandler<(...given: unknown[]) => unknown>} */
    const handler = {
      apply(open, self, given) {
        report({ isOpen: true, message: given[0] === undefined ? "" : `${given[0]}` });
        const answer = Reflect.apply(open, self, given);
        const isAccepted = kind === "alert" || answer === true || typeof answer === "string";
        report({ isOpen: false, isAccepted, text: typeof answer === "string" ? answer : "" });
        return answer;
      },
    };
    Reflect.set(window, kind, new Proxy(Reflect.get(window, kind), handler));
  }
}
