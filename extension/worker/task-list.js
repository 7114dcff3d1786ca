// Taking a task from the team's list, and giving one back.

import { connection } from "./connection.js";
import { outbox } from "./outbox.js";
import { save, state } from "./state.js";

const SAVING_TIMEOUT_MS = 10_000;

/** Opens the task's page in a new tab, if the list names one. */
export async function takeNextTask() {
  // Until the server has heard that the last task is finished, it would hand that one out again.
  for (const since = Date.now(); outbox.unsaved.length; await new Promise((resolve) => setTimeout(resolve, 50))) {
    if (Date.now() - since > SAVING_TIMEOUT_MS) throw new Error("The last task is still being saved. Try again soon.");
  }
  const answer = await ask({ type: "next_task" });
  const task = answer.type === "assigned" ? answer.assignment : null;
  await hold(task);
  if (!task) throw new Error("The task list has nothing more for you.");
  if (task.url) await chrome.tabs.create({ url: task.url });
}

/**
 * Tells the server that the listed task is skipped.
 * @param {string} reason
 */
export async function giveBack(reason) {
  await ask({ type: "skip", assignment: state.listedTask?.number, reason: reason.toWellFormed() });
  await hold(null);
}

/**
 * Stores the listed task that the user has, or that they have none.
 * @param {ListedTask | null} task
 */
export function hold(task) {
  state.listedTask = task;
  return save();
}

/**
 * Sends a request, and returns its answer. Throws if there is none, or an error.
 * @param {object} message
 */
async function ask(message) {
  const id = crypto.randomUUID();
  const answer = await connection.request(id, JSON.stringify({ ...message, id }));
  if (!answer) throw new Error("The server is not answering.");
  if (answer.type === "error") throw new Error(answer.message);
  return answer;
}
