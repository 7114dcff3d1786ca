// Draws the worker's state.

import { WORKFLOW_MODEL } from "../generated/constants.js";
import { byId, describePress, fromTemplate, setText, show } from "./parts.js";
import { renderSuggestions } from "./suggestions.js";
import { renderWorkflow } from "./workflow.js";

const CONNECTION_WORDS = {
  unpaired: "Not paired",
  connecting: "Connecting…",
  connected: "Connected",
  silent: "Not answering",
  refused: "Refused",
};
const STATUS_WORDS = { recording: "Recording", paused: "Paused", finished: "Finished", rejected: "Rejected" };
const FEEDBACK_WORDS = { accepted: "suggestion accepted", edited: "suggestion edited", ignored: "", not_shown: "" };
const PICTURE_WORDS = { fresh: "", stale: "screenshot out of date", missing: "no screenshot" };

/**
 * Draws the whole panel.
 * @param {PanelState} state
 * @param {boolean} showsSettings
 */
export function render(state, showsSettings) {
  const { connection, recording, listedTask } = state;
  const isUnderWay = recording?.status === "recording" || recording?.status === "paused";
  const needsPairing = connection.state === "unpaired" || connection.state === "refused";

  setState("connection", connection.state, CONNECTION_WORDS[connection.state]);
  setText("notice", noticeFor(state, isUnderWay));
  setText("refusal", whyRefused(state));
  setText("leaves", whatLeaves(state));
  setText("task-label", listedTask ? "Your task" : "What is the task?");
  byId("task").readOnly = listedTask !== null;
  byId("connection").title = state.member && `As ${state.member}`;
  byId("review").setAttribute("href", reviewLink(state.settings));
  byId("toggle-settings").ariaExpanded = `${showsSettings}`;
  show({
    pairing: needsPairing || showsSettings,
    refused: state.refused.length > 0,
    privacy: showsSettings,
    "new-task": !isUnderWay && !needsPairing && !showsSettings,
    past: !isUnderWay && !listedTask && !showsSettings && connection.state === "connected",
    review: connection.state === "connected",
    "next-task": !listedTask,
    leave: listedTask !== null,
    skipping: listedTask !== null && !needsPairing && !showsSettings,
    current: recording !== null,
    answer: isUnderWay,
    controls: isUnderWay,
    naming: recording?.status === "recording",
    pause: recording?.status === "recording",
    resume: recording?.status === "paused",
    advice: recording?.status === "recording" && state.run?.status !== "running" && state.run?.status !== "confirming",
    history: recording !== null,
    trouble: Boolean(recording?.problems.length),
  });
  renderWorkflow(state);
  if (!recording) return;
  setState("status", recording.status, STATUS_WORDS[recording.status] + (recording.blind ? " · blind" : ""));
  // Whoever was handed a task has to read its password.
  setText("instruction", (isUnderWay && listedTask?.task) || recording.task);
  renderNamedOutputs(recording, state.naming);
  renderSuggestionSection(state);
  const problems = recording.problems.map(({ text, count }) => (count > 1 ? `${text} (${count}×)` : text));
  byId("problems").replaceChildren(
    ...problems.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
  );
  renderSteps(recording, state, isUnderWay);
}

/**
 * Returns the most urgent notice about the server or the model, or an empty string.
 * @param {PanelState} state
 * @param {boolean} isUnderWay
 */
function noticeFor({ connection, model, holdUp, recording, missing, refused }, isUnderWay) {
  if (missing && isUnderWay && !refused.length) return `Nothing is being saved: ${missing}.`;
  if (holdUp) return `The server cannot save: ${holdUp}. Your steps are kept here until it can.`;
  if (connection.state === "refused") return connection.detail;
  if (connection.state === "connecting" || connection.state === "silent") {
    return `The server is not answering. ${recording ? "Your steps are kept here until it is back." : "Is it running?"}`;
  }
  return model?.state === "failed" ? `The model did not load: ${model.detail} Recording still works.` : "";
}

/**
 * Returns the notice about refused changes, or an empty string.
 * @param {PanelState} state
 */
function whyRefused({ refused }) {
  const [count, reason] = [refused.length, refused[0]?.reason.replace(/\.$/, "")];
  return count
    ? `${count} ${count > 1 ? "changes are" : "change is"} kept here, not saved. The server says: ${reason}.`
    : "";
}

/**
 * Returns the notice that page text leaves this machine, or an empty string.
 * @param {PanelState} state
 */
function whatLeaves({ settings, model }) {
  const server = URL.parse(settings.pairing?.url ?? "")?.hostname ?? "localhost";
  const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(server);
  const recipients = [!isLocal && `the server ${server}`, model?.service && `the model at ${model.service}`];
  const words = recipients.filter(Boolean).join(" and to ");
  const pictures = model?.service && model.sends_screenshots ? " So do screenshots." : "";
  return words && `Page text leaves this machine. While you record, it goes to ${words}.${pictures}`;
}

/**
 * Returns the address of the web app, with the token.
 * @param {Settings} settings
 */
function reviewLink({ pairing }) {
  return pairing
    ? new URL(`./#token=${encodeURIComponent(pairing.token)}`, pairing.url.replace(/^ws/, "http")).href
    : "";
}

/**
 * Draws the outputs that the user has named, and says what they are to point at.
 * @param {Recording} recording
 * @param {PanelState["naming"]} naming
 */
function renderNamedOutputs({ outputs = [] }, { awaited, error }) {
  const what = awaited?.kind === "value" ? "the value" : `a part of the ${awaited?.kind}`;
  setText("pointing", awaited ? `Click ${what} on the page. The page will not get that click.` : error);
  setText("point", awaited ? "Cancel" : "Point at it");
  const items = outputs.map(({ name, summary }) => fromTemplate("step", { op: "OUTPUT", name, value: summary }));
  byId("named-outputs").replaceChildren(...items);
}

/**
 * Draws the section with the suggestions.
 * @param {PanelState} state
 */
function renderSuggestionSection(state) {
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
  renderSuggestions(offer, state.lastAccept);
}

/**
 * Returns the text that stands in place of suggestions.
 * @param {PanelState} state
 */
function whyNoSuggestions({ tab, model, recording }) {
  if (!tab?.recorded) return "This tab is not part of the recording.";
  if (tab.obstacle) return tab.obstacle;
  if (recording?.blind) return "Suggestions are hidden while you record blind.";
  if (model?.state === "loading") return "The model is loading. You can start without it.";
  if (model?.state !== "ready") return "No suggestions for now. Your actions are still recorded.";
  return tab.thinking ? "Reading the page…" : "Nothing to suggest on this page.";
}

/**
 * Draws the list of steps, and says whether they are saved.
 * @param {Recording} recording
 * @param {PanelState} state
 * @param {boolean} isUnderWay
 */
function renderSteps({ steps }, { unsaved, refused, missing }, isUnderWay) {
  const list = byId("steps");
  const waiting = [...unsaved, ...refused.map(({ id }) => id)];
  byId("undo").disabled = !steps.length;
  show({ "no-steps": isUnderWay && !steps.length });
  const saved = missing ? "Not on the server" : steps.length ? "All saved" : "";
  setText("saved", refused.length ? "Not all saved" : unsaved.length ? "Saving…" : saved);
  const hasGrown = steps.length > list.children.length;
  list.replaceChildren(
    ...steps.map(({ id, op, role, name, caption, value, message, feedback, model, picture, press }) => {
      const notes = [
        describePress(press),
        model === WORKFLOW_MODEL && feedback === "accepted" ? "accepted in one go" : FEEDBACK_WORDS[feedback],
        PICTURE_WORDS[picture],
        waiting.includes(id) && "not saved yet",
      ];
      return fromTemplate("step", {
        op,
        name: message || name || caption || role,
        value,
        notes: notes.filter(Boolean).join(" · "),
      });
    }),
  );
  if (hasGrown) byId("step-scroller").scrollTop = 0; // It is laid out in reverse, so this is its end.
}

/**
 * Sets an element's text and its `data-state`.
 * @param {string} id
 * @param {string} state
 * @param {string} text
 */
function setState(id, state, text) {
  byId(id).dataset.state = state;
  setText(id, text);
}
