// What the panel, and the command line through it, can ask of the worker.

import { eraseBlockedSteps, stepsOn } from "./blocking.js";
import { connection, greet } from "./connection.js";
import { editOf, forgetEdits, lastAccept, setEdit } from "./edited-values.js";
import { finalStep } from "./final-step.js";
import { askFrames, reassign } from "./frames.js";
import { unlist } from "./intake.js";
import { forgetPage } from "./last-page.js";
import { browserEventsSettled, enqueueBrowserEvent, handleTabActivated } from "./navigations.js";
import { outbox } from "./outbox.js";
import { awaitLastRequests, beginOutcomes, flushOutcomes } from "./outcomes.js";
import { awaitPointing, naming, reportLostOutputs } from "./outputs.js";
import { beginSecrets, forgetSecrets } from "./redaction.js";
import { currentRun } from "./run-state.js";
import { runner } from "./runner.js";
import { capturePage } from "./single-capture.js";
import { isRecorded, notifyStateChanged, reportProblem, save, state } from "./state.js";
import { whyMissing } from "./store-check.js";
import { subjectOf } from "./subject.js";
import { adopt, frontTab, obstacleAt } from "./tabs.js";
import { giveBack, hold, takeNextTask } from "./task-list.js";
import { watcherOf, watchers } from "./watcher.js";
import { beginBinding, bindTask, listWorkflows, mayEditInputs, setInput } from "./workflows.js";

// With one of these, the user takes over from a workflow that is being performed.
const STOP_A_RUN = ["stopRun", "accept", "undo", "pause", "finish", "skip", "pair", "configure", "pointAtOutput"];

/**
 * Carries out a command.
 * @param {Command} command
 * @returns {Promise<unknown>} rejects with a message for the user
 */
export async function run(command) {
  if (STOP_A_RUN.includes(command.type)) await runner.stop();
  switch (command.type) {
    case "pair":
      return pair(pairingFrom(command.link));
    case "configure":
      return configure(command.settings);
    case "countStepsOn":
      await outbox.takeIn();
      return stepsOn(command.sites).length;
    case "start":
      return start(command);
    case "answer":
      requireRecording();
      return edit("DONE", command.answer || null);
    case "next":
      return next();
    case "skip":
      return skip(command.reason);
    case "leave":
      return hold(null);
    case "pause":
      return stop("paused");
    case "resume":
      return resume();
    case "adopt":
      await adopt(command.tab);
      return enqueueBrowserEvent(() => handleTabActivated(command.tab));
    case "undo":
      return undo();
    case "finish":
      return finish(command.rejected, command.answer);
    case "pointAtOutput":
      return awaitPointing(command.output);
    case "listWorkflows":
      return listWorkflows();
    case "setInput":
      return setInput(command.name, command.values);
    case "doTheRest":
      awaitPointing(null); // A click on the page has to stop the run.
      return runner.start();
    case "confirmStep":
      return runner.confirm(command.move);
    case "openFirstPage":
      return runner.openFirstPage();
    case "accept":
      return accept(command);
    case "edit":
      return edit(command.subject, command.value);
    case "sendAgain":
      return outbox.sendAgain();
    case "readRefused":
      return outbox.refusedAsText();
    case "discardRefused":
      (await outbox.discardRefused()).forEach(unlist);
      return save();
    case "capture":
      return capturePage(command.tab ?? (await requireFrontTab()).id);
    case "catchUp":
      await Promise.all((state.recording?.tabs ?? []).map((tab) => askFrames(tab, { type: "catchUp" })));
      await browserEventsSettled();
      await outbox.takeIn();
      return panelState();
    case "state":
      await outbox.takeIn();
      return panelState();
  }
}

/**
 * Returns all that the panel shows.
 * @returns {Promise<PanelState>}
 */
export async function panelState() {
  const front = await frontTab();
  const watcher = watchers.get(front?.id ?? -1);
  const controller = watcher?.suggestionController;
  const offer = controller?.offer?.shown ? controller.offer : null;
  const about = {
    recorded: isRecorded(front?.id),
    obstacle: obstacleAt(front?.url),
    settled: watcher?.isSettled ?? false,
    thinking: controller?.isThinking ?? false,
    offer,
    edits: offer?.suggestions.map((suggestion) => editOf(subjectOf(suggestion))) ?? [],
  };
  return {
    ...state,
    connection: connection.status,
    member: connection.member,
    model: connection.model,
    unsaved: outbox.unsaved,
    refused: outbox.refused,
    lastAccept,
    naming,
    run: currentRun(),
    mayEditInputs: mayEditInputs(),
    missing: whyMissing(),
    holdUp: outbox.holdUp,
    tab: front?.id === undefined ? null : { id: front.id, ...about },
  };
}

/**
 * Performs a suggestion, with the user's value if they have edited it.
 * @param {Extract<Command, { type: "accept" }>} command
 */
async function accept(command) {
  const controller = [...watchers.values()]
    .map((watcher) => watcher.suggestionController)
    .find(({ offer }) => offer?.id === command.offer);
  const { offer } = controller ?? {};
  const suggestion = offer?.shown ? offer.suggestions[command.index] : undefined;
  const subject = suggestion ? subjectOf(suggestion) : "";
  const value = command.value ?? editOf(subject);
  if (offer && suggestion?.op === "DONE") {
    const answer = value ?? suggestion.value;
    return finish(false, answer, { offer, taken: { index: command.index, edited: answer !== suggestion.value } });
  }
  const refusal = controller
    ? await controller.accept({ ...command, value })
    : "That suggestion is out of date, so nothing was done.";
  if (!refusal) await edit(subject, null);
  Object.assign(lastAccept, { at: Date.now(), subject, error: refusal });
  notifyStateChanged();
  if (refusal) throw new Error(refusal);
}

/**
 * Stores the user's value for a suggestion, and shows it in the overlay.
 * @param {string} subject
 * @param {string | null} value
 */
async function edit(subject, value) {
  await setEdit(subject, value);
  for (const { suggestionController } of watchers.values()) suggestionController.showEdits();
}

/**
 * Pairs with a server.
 * @param {NonNullable<Settings["pairing"]>} pairing It takes the place of the present one only if it is welcomed.
 */
async function pair(pairing) {
  await greet(pairing);
  state.settings.pairing = pairing;
  await hold(null);
  connection.open();
}

/**
 * Changes the settings, and applies them to the task under way.
 * @param {Partial<Settings>} settings
 */
async function configure(settings) {
  const isStricter = settings.selectors?.some((selector) => !state.settings.selectors.includes(selector));
  const earlier = isUnderWay() ? state.recording?.steps.length : 0;
  if (isStricter && earlier) {
    reportProblem(`Your new selector does not cover the steps up to number ${earlier}. Mask those in review.`);
  }
  Object.assign(state.settings, settings);
  await save();
  await forgetPage();
  await refreshTabs();
  await eraseBlockedSteps();
}

/**
 * Reads the socket's address and the token from a pairing link.
 * @param {string} link as `dualvcr serve` prints it
 */
function pairingFrom(link) {
  const url = URL.parse(link.trim());
  const token = new URLSearchParams(url?.hash.slice(1)).get("token");
  if (!url || !token || !/^https?:$/.test(url.protocol)) {
    throw new Error("That is not a pairing link. It looks like http://127.0.0.1:8765/#token=…");
  }
  return { url: new URL("ws", url).href.replace(/^http/, "ws"), token };
}

/**
 * Starts a recording, and returns its id.
 * @param {Extract<Command, { type: "start" }>} command
 */
async function start({ task, tab: tabId, website: named, answer, workflow = null }) {
  if (!task.trim()) throw new Error("Describe the task first.");
  if (isUnderWay()) throw new Error("Finish the current task first.");
  const tab = tabId === undefined ? await requireFrontTab() : { id: tabId, url: (await chrome.tabs.get(tabId)).url };
  const { blind } = state.settings;
  const id = crypto.randomUUID();
  const instruction = await beginSecrets(task.trim().toWellFormed());
  const host = obstacleAt(tab.url) ? "" : (URL.parse(tab.url ?? "")?.hostname.replace(/^www\./, "") ?? "");
  const website = named?.trim().toWellFormed() || host;
  const assignment = state.listedTask?.task === task ? state.listedTask.number : null;
  await beginBinding(id, workflow);
  await outbox.post(id, { type: "start", task: instruction, website, blind, assignment });
  state.recording = {
    id,
    task: instruction,
    blind,
    status: "recording",
    stoppedAt: 0,
    tabs: [],
    front: tab.id,
    answer: answer ?? "",
    steps: [],
    problems: [],
  };
  await Promise.all([beginOutcomes(id), forgetEdits()]);
  await adopt(tab.id);
  if (outbox.isEmpty) bindTask();
  return id;
}

async function next() {
  if (isUnderWay()) throw new Error("Finish the current task first.");
  await takeNextTask();
  state.recording = null;
  await save();
}

/**
 * Gives the listed task back, and takes the next one.
 * @param {string} reason
 */
async function skip(reason) {
  if (!state.listedTask) throw new Error("There is no task to skip.");
  await giveBack(reason);
  if (isUnderWay()) await finish(true);
  await next();
}

/**
 * Pauses or ends the recording.
 * @param {Exclude<Recording["status"], "recording">} status
 */
async function stop(status) {
  const recording = requireRecording();
  await endEdits(recording);
  awaitPointing(null);
  if (recording.status === "recording") recording.stoppedAt = Date.now();
  recording.status = status;
  await save();
  await refreshTabs();
  await flushOutcomes();
  for (const watcher of watchers.values()) watcher.suggestionController.withdraw();
  watchers.clear();
}

async function resume() {
  const recording = requireRecording();
  if (recording.status === "paused") recording.resumedAt = Date.now();
  recording.status = "recording";
  const front = await frontTab();
  if (!recording.tabs.length)
    Object.assign(recording, { tabs: [(await requireFrontTab()).id], firstTabIds: {}, discardedTabs: [] });
  if (isRecorded(front?.id)) recording.front = front?.id ?? null;
  await save();
  await refreshTabs();
}

async function undo() {
  const recording = requireRecording();
  await endEdits(recording);
  await flushOutcomes(); // Otherwise what followed the step would go to the one before it.
  const last = recording.steps.at(-1);
  if (last) await outbox.post(recording.id, { type: "retract", step: last.id });
}

/**
 * Ends the task, with a DONE step unless it is rejected.
 * @param {boolean} rejected
 * @param {string} [answer] in the place of what the panel has sent so far
 * @param {Pick<Draft, "offer" | "taken">} [suggested] if the user accepted a suggestion to finish
 */
async function finish(rejected, answer, suggested = { offer: null, taken: null }) {
  const recording = requireRecording();
  recording.answer = answer ?? recording.answer;
  await endEdits(recording);
  if (!rejected) await awaitLastRequests(recording);
  const ending = rejected ? null : await finalStep(recording, suggested);
  if (!rejected) reportLostOutputs();
  await stop(rejected ? "rejected" : "finished");
  recording.answer = "";
  if (ending) await outbox.post(recording.id, ending);
  await outbox.post(recording.id, { type: "finish", rejected });
  await forgetPage();
  await forgetEdits();
  await forgetSecrets();
  if (!rejected) await hold(null);
}

/**
 * Ends the task after its workflow has been verified. An answer that the user has written takes precedence.
 * @param {Offer} offer of DONE
 */
export function finishVerified(offer) {
  const [{ value }, answer] = [offer.suggestions[0], requireRecording().answer];
  return finish(false, answer || value, { offer, taken: { index: 0, edited: Boolean(answer) && answer !== value } });
}

/**
 * Has every frame complete its open step, and takes those steps in.
 * @param {Recording} recording
 */
async function endEdits(recording) {
  await Promise.all(recording.tabs.map((tab) => askFrames(tab, { type: "boundary", at: Number.MAX_SAFE_INTEGER })));
  await browserEventsSettled();
  await outbox.takeIn();
}

async function refreshTabs() {
  // Views from before may lack masks that apply now.
  for (const tab of state.recording?.tabs ?? []) if (isRecorded(tab)) watcherOf(tab).forget();
  await Promise.all((state.recording?.tabs ?? []).map(reassign));
}

function isUnderWay() {
  return state.recording?.status === "recording" || state.recording?.status === "paused";
}

function requireRecording() {
  if (!state.recording || !isUnderWay()) throw new Error("No task is under way.");
  return state.recording;
}

async function requireFrontTab() {
  const tab = await frontTab();
  if (tab?.id === undefined) throw new Error("Open a page first.");
  return { id: tab.id, url: tab.url };
}
