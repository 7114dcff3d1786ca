// The service worker's entry point: it routes messages, and picks up where a stopped worker left off.

import { updateBadge } from "./badge.js";
import { finishVerified, panelState, run } from "./commands.js";
import { connection } from "./connection.js";
import { editsLoaded } from "./edited-values.js";
import { takeEntry } from "./intake.js";
import { watchNetwork } from "./network.js";
import { hasNewEntry, outbox } from "./outbox.js";
import { handlePointed } from "./pointed-output.js";
import { runLoaded } from "./run-state.js";
import { announceToTabs, runner } from "./runner.js";
import { isRecorded, loaded, reportProblem, state, stateEvents } from "./state.js";
import { checkStore } from "./store-check.js";
import { assignmentFor, handleSecrets } from "./tabs.js";
import { watcherOf, watchers } from "./watcher.js";
import { bindTask } from "./workflows.js";

// Chrome stops a worker after 30 idle seconds, and a server that hangs is to be noticed well before.
const HEARTBEAT_MS = 2000;

const allLoaded = Promise.all([editsLoaded, runLoaded]);

let openPanels = 0;

/**
 * Handles a message from a content script.
 * @param {FromFrame} message
 * @param {chrome.runtime.MessageSender} sender
 */
async function handleFrameMessage(message, sender) {
  if (message.type === "hello") return assignmentFor(sender);
  if (message.type === "secrets" && sender.tab) await handleSecrets(sender.tab, message.secrets);
  const tab = sender.tab?.id;
  if (tab === undefined || !isRecorded(tab)) return null;
  if (message.type === "changed") watcherOf(tab).handleChange(message);
  if (message.type === "problem") reportProblem(message.text);
  if (message.type === "pointed") await handlePointed(tab, message.element);
  if (message.type === "stopRun") await runner.stop();
  if (message.type === "accept") await dualvcrCommand(message);
  return null;
}

/** @type {Promise<unknown>} */
let lastCommand = allLoaded;

/**
 * Runs a command after all earlier ones, so that a double click cannot start two tasks.
 * @param {() => Promise<unknown>} work
 */
function inOrder(work) {
  const result = lastCommand.then(work);
  lastCommand = resultOrError(result);
  return result;
}

/**
 * Carries out a command, and returns its result or its error.
 * @param {Command} command
 */
function dualvcrCommand(command) {
  return resultOrError(inOrder(() => run(command)));
}

/**
 * Resolves with a promise's result or its error's message, either of which can be sent as JSON.
 * @param {Promise<unknown>} work
 */
function resultOrError(work) {
  return work.then(
    (result) => ({ result }),
    (error) => ({ error: error.message }),
  );
}

// The command line reaches this through the DevTools protocol.
Object.assign(globalThis, { dualvcrCommand });

chrome.runtime.onMessage.addListener((message, sender, respond) => {
  const isOwnPage = sender.origin === location.origin;
  (isOwnPage ? dualvcrCommand(message) : resultOrError(loaded.then(() => handleFrameMessage(message, sender)))).then(
    respond,
  );
  return true;
});

chrome.runtime.onConnect.addListener((port) => {
  if (port.sender?.origin !== location.origin) return;
  let isQueued = false;
  const update = async () => {
    if (isQueued) return;
    isQueued = true;
    await new Promise((resolve) => setTimeout(resolve, 30));
    await allLoaded;
    isQueued = false;
    const latest = await panelState();
    if (isConnected) port.postMessage(latest);
  };
  let isConnected = true;
  openPanels++;
  stateEvents.addEventListener("change", update);
  port.onDisconnect.addListener(() => {
    isConnected = false;
    openPanels--;
    stateEvents.removeEventListener("change", update);
  });
  update();
  checkStore();
});

chrome.storage.local.onChanged.addListener((changes) => {
  if (hasNewEntry(changes)) outbox.takeIn();
});

// These wake a stopped worker, which then sends what is waiting.
chrome.runtime.onStartup.addListener(() => {});
chrome.alarms.onAlarm.addListener(() => outbox.takeIn());
chrome.alarms.create("outbox", { periodInMinutes: 0.5 });
chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });

function refreshAllSuggestions() {
  for (const watcher of watchers.values()) watcher.suggestionController.refresh();
}

watchNetwork();
outbox.complete = takeEntry;
outbox.onEmpty = () => {
  refreshAllSuggestions();
  bindTask();
  if (outbox.refused.length) checkStore();
};
runner.onVerified = (offer) => inOrder(async () => finishVerified(offer));
connection.onWelcome = () => outbox.sendAgain();
connection.onModel = () => outbox.send();
stateEvents.addEventListener("change", updateBadge);

setInterval(() => {
  // While the task is paused, pages still tell of their secrets, and a sleeping worker could miss that.
  const isUnderWay = state.recording?.status === "recording" || state.recording?.status === "paused";
  if (!isUnderWay && !openPanels) return;
  connection.ping();
  if (openPanels) checkStore();
  chrome.runtime.getPlatformInfo(); // Any call counts as activity, also while the server is away.
}, HEARTBEAT_MS);

runLoaded.then(announceToTabs);

loaded.then(() => {
  updateBadge();
  connection.open();
  outbox.takeIn();
  for (const tab of state.recording?.tabs ?? []) watcherOf(tab).scheduleView();
});
