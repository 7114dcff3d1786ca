// Draws the worker's state. Text from pages and users is only ever set as text.

const CONNECTION_WORDS = {
  unpaired: "Not paired",
  connecting: "Connecting…",
  connected: "Connected",
  refused: "Refused",
};
const STATUS_WORDS = { recording: "Recording", paused: "Paused", finished: "Finished", rejected: "Rejected" };
const FEEDBACK_WORDS = { accepted: "suggestion accepted", edited: "suggestion edited", ignored: "", not_shown: "" };
const WITH_VALUE = ["TYPE", "SELECT", "PRESS", "SCROLL", "GOTO", "SWITCH_TAB", "DONE"];
const PICTURE_WORDS = { fresh: "", stale: "screenshot out of date", missing: "no screenshot" };

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * @param {PanelState} state
 * @param {boolean} showsSettings
 */
export function render(state, showsSettings) {
  const { connection, recording, listedTask } = state;
  const isUnderWay = recording?.status === "recording" || recording?.status === "paused";
  const needsPairing = connection.state === "unpaired" || connection.state === "refused";

  setState("connection", connection.state, CONNECTION_WORDS[connection.state]);
  setText("notice", noticeFor(state));
  setText("leaves", whatLeaves(state));
  setText("task-label", listedTask ? "Your task" : "What is the task?");
  byId("task").readOnly = listedTask !== null;
  byId("connection").title = state.member && `As ${state.member}`;
  byId("review").setAttribute("href", reviewLink(state.settings));
  byId("toggle-settings").ariaExpanded = `${showsSettings}`;
  show({
    pairing: needsPairing || showsSettings,
    privacy: showsSettings,
    "new-task": !isUnderWay && !needsPairing && !showsSettings,
    review: connection.state === "connected",
    "next-task": !listedTask,
    leave: listedTask !== null,
    skipping: listedTask !== null && !needsPairing && !showsSettings,
    current: recording !== null,
    answer: isUnderWay,
    controls: isUnderWay,
    pause: recording?.status === "recording",
    resume: recording?.status === "paused",
    advice: recording?.status === "recording",
    history: recording !== null,
    trouble: Boolean(recording?.problems.length),
  });
  if (!recording) return;
  setState("status", recording.status, STATUS_WORDS[recording.status] + (recording.blind ? " · blind" : ""));
  setText("instruction", recording.task);
  renderAdvice(state);
  renderSteps(recording, state.unsaved, isUnderWay);
  const problems = recording.problems.map(({ text, count }) => (count > 1 ? `${text} (${count}×)` : text));
  byId("problems").replaceChildren(
    ...problems.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
  );
}

/**
 * Sets an element's text, and hides the element if there is none.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

/** @param {PanelState} state */
function noticeFor({ connection, model, holdUp, recording }) {
  if (holdUp) return `The server cannot save: ${holdUp}. Your steps are kept here until it can.`;
  if (connection.state === "refused") return connection.detail;
  if (connection.state === "connecting") {
    return `The server is not answering. ${recording ? "Your steps are kept here until it is back." : "Is it running?"}`;
  }
  return model?.state === "failed" ? `The model did not load: ${model.detail} Recording still works.` : "";
}

/** @param {PanelState} state */
function whatLeaves({ settings, model }) {
  const server = URL.parse(settings.pairing?.url ?? "")?.hostname ?? "localhost";
  const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(server);
  const recipients = [!isLocal && `the server ${server}`, model?.service && `the model at ${model.service}`];
  const words = recipients.filter(Boolean).join(" and to ");
  const pictures = model?.service && model.sends_screenshots ? " So do screenshots." : "";
  return words && `Page text leaves this machine. While you record, it goes to ${words}.${pictures}`;
}

/** @param {Settings} settings */
function reviewLink({ pairing }) {
  return pairing
    ? new URL(`./#token=${encodeURIComponent(pairing.token)}`, pairing.url.replace(/^ws/, "http")).href
    : "";
}

/** @param {PanelState} state */
function renderAdvice(state) {
  const offer = state.tab?.recorded ? state.tab.offer : null;
  const suggestions = offer?.suggestions ?? [];
  setText("model", state.model?.name ?? "");
  setText("no-suggestions", suggestions.length ? "" : whyNoSuggestions(state));
  const isMisplaced = offer?.nothingFits === true;
  show({
    keys: suggestions.length > 0,
    misplaced: isMisplaced,
    unsure: offer?.sure === false && !isMisplaced,
    adopt: state.tab?.recorded === false,
  });

  const list = byId("suggestions");
  // Drawing the same offer again would wipe a value that is being edited.
  if (list.dataset.offer === (offer?.id ?? "")) return;
  list.dataset.offer = offer?.id ?? "";
  list.replaceChildren(
    ...suggestions.map(({ op, text, value, score, origin }, index) => {
      const item = fromTemplate("suggestion", {
        rank: `${index + 1}`,
        op,
        name: text,
        score: `${Math.round(score * 100)}%`,
        origin: origin ? `As in step ${origin.step} of “${origin.task}”` : "",
      });
      Object.assign(/** @type {HTMLInputElement} */ (item.querySelector("input")), {
        value,
        hidden: !WITH_VALUE.includes(op),
      });
      return item;
    }),
  );
}

/** @param {PanelState} state */
function whyNoSuggestions({ tab, model, recording }) {
  if (!tab?.recorded) return "This tab is not part of the recording.";
  if (tab.obstacle) return tab.obstacle;
  if (recording?.blind) return "Suggestions are hidden while you record blind.";
  if (model?.state === "loading") return "The model is loading. You can start without it.";
  if (model?.state !== "ready") return "No suggestions for now. Your actions are still recorded.";
  return tab.thinking ? "Reading the page…" : "Nothing to suggest on this page.";
}

/**
 * @param {Recording} recording
 * @param {string[]} unsaved
 * @param {boolean} isUnderWay
 */
function renderSteps({ steps }, unsaved, isUnderWay) {
  byId("undo").disabled = !steps.length;
  show({ "no-steps": isUnderWay && !steps.length });
  setText("saved", unsaved.length ? "Saving…" : steps.length ? "All saved" : "");
  byId("steps").replaceChildren(
    ...steps.map(({ id, op, role, name, caption, value, message, feedback, picture }) => {
      const notes = [FEEDBACK_WORDS[feedback], PICTURE_WORDS[picture], unsaved.includes(id) && "not saved yet"];
      return fromTemplate("step", {
        op,
        name: message || name || caption || role,
        value,
        notes: notes.filter(Boolean).join(" · "),
      });
    }),
  );
}

/**
 * @param {string} id
 * @param {Record<string, string>} texts by class name
 */
function fromTemplate(id, texts) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(id));
  const item = /** @type {DocumentFragment} */ (template.content.cloneNode(true));
  for (const [name, text] of Object.entries(texts)) item.querySelector(`.${name}`)?.append(text);
  return item;
}

/**
 * @param {string} id
 * @param {string} state
 * @param {string} text
 */
function setState(id, state, text) {
  byId(id).dataset.state = state;
  setText(id, text);
}

/** @param {Record<string, boolean>} visibility by id */
function show(visibility) {
  for (const [id, isVisible] of Object.entries(visibility)) byId(id).hidden = !isVisible;
}
