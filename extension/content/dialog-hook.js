// Runs in the page's own world, because nothing tells an extension of alert, confirm and prompt boxes.
// The boxes work as before. dialogs.js hears these events, and does nothing unless the tab is recorded.

{
  const [dispatch, Announcement] = [window.dispatchEvent.bind(window), CustomEvent];
  /** @param {DialogNews} detail */
  const announce = (detail) => dispatch(new Announcement("dualvcr-dialog", { detail }));

  for (const kind of /** @type {const} */ (["alert", "confirm", "prompt"])) {
    /** @type {ProxyHandler<(...given: unknown[]) => unknown>} */
    const handler = {
      apply(open, self, given) {
        announce({ isOpen: true, message: given[0] === undefined ? "" : `${given[0]}` });
        const answer = Reflect.apply(open, self, given);
        const isAccepted = kind === "alert" || answer === true || typeof answer === "string";
        announce({ isOpen: false, isAccepted, text: typeof answer === "string" ? answer : "" });
        return answer;
      },
    };
    Reflect.set(window, kind, new Proxy(Reflect.get(window, kind), handler));
  }
}
