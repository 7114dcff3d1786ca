// Asks the server about workflows: which there are, to which one the task binds, and whether edited inputs fit it.

import { connection } from "./connection.js";
import { outbox } from "./outbox.js";
import { redact } from "./redaction.js";
import { binding, currentRun, isRunActive, runLoaded, saveRun } from "./run-state.js";
import { save, state } from "./state.js";

let isAsking = false;

/**
 * Sends a request, and returns its answer. Rejects with a message for the user if it is refused or gets none.
 * @template {Answer["type"]} Type
 * @param {Type} expected the type of the answer
 * @param {{ type: Protocol.ClientMessage["type"] } & Record<string, unknown>} request
 */
export async function askServer(expected, request) {
  const id = crypto.randomUUID();
  const answer = await connection.request(id, JSON.stringify({ id, ...request }));
  if (answer?.type === expected) return /** @type {Extract<Answer, { type: Type }>} */ (answer);
  throw new Error(answer?.type === "error" ? answer.message : "The server is not answering.");
}

/** Returns the workflows that this member may perform. */
export async function listWorkflows() {
  return (await askServer("workflows", { type: "list_workflows" })).workflows;
}

/**
 * Forgets the last task's workflow.
 * @param {string} session of the new task
 * @param {string | null} picked the episode that the user has chosen from the list
 */
export function beginBinding(session, picked) {
  Object.assign(binding, { session, picked, isBound: false, run: null });
  return saveRun();
}

/** Binds the task to a workflow, unless that has been tried. The server must have heard of the recording. */
export async function bindTask() {
  await runLoaded;
  const { session, picked, isBound } = binding;
  const { recording } = state;
  if (isBound || isAsking || recording?.id !== session || recording.status !== "recording" || recording.blind) return;
  isAsking = true;
  const answer = await askServer("bound", { type: "bind", session, episode: picked }).catch(() => null);
  isAsking = false;
  if (binding.session !== session) return void (outbox.isEmpty && bindTask());
  if (!answer && !connection.isOpen) return; // It is tried again on the next connection.
  binding.isBound = true;
  binding.run = answer?.workflow ? newRun(answer.workflow) : null;
  await saveRun();
}

/**
 * Returns a run that has not begun.
 * @param {Protocol.BoundWorkflow} workflow
 * @returns {WorkflowRun}
 */
function newRun(workflow) {
  const progress = { attempts: [], move: null, moves: 0, step: null, confirmed: null };
  return { workflow, isEdited: false, status: "ready", message: "", ...progress, outputs: {} };
}

/**
 * Stores the user's value for an input.
 * @param {string} name
 * @param {string[]} values
 */
export async function setInput(name, values) {
  const run = currentRun();
  const input = run?.workflow.inputs.find((candidate) => candidate.name === name);
  if (!run || !input || !mayEditInputs()) throw new Error("The inputs cannot be changed now.");
  input.values = values;
  run.isEdited = true;
  await saveRun();
}

/** Tells whether the inputs may change. Not after the first step, nor for a task that the team has handed out. */
export function mayEditInputs() {
  return currentRun()?.attempts.length === 0 && !isRunActive() && !state.listedTask;
}

/**
 * Returns a run's values by their inputs' names, as the server takes them.
 * @param {WorkflowRun} run
 */
export function inputsOf({ workflow }) {
  const redacted = (/** @type {string} */ value) => redact(value.trim().toWellFormed());
  return Object.fromEntries(workflow.inputs.map(({ name, values }) => [name, values.map(redacted)]));
}

/**
 * Has the server check the inputs, and notes in the recording which workflow it follows. If the inputs were edited,
 * the task is rewritten with them, since it has to say what the steps do.
 * @param {WorkflowRun} run
 * @param {Recording} recording
 */
export async function commitInputs(run, recording) {
  const { episode } = run.workflow;
  const { workflow } = await askServer("bound", {
    type: "bind",
    session: recording.id,
    episode,
    inputs: inputsOf(run),
  });
  if (!workflow) throw new Error("That workflow is no longer there.");
  const task = run.isEdited ? workflow.task : null;
  run.workflow = workflow;
  recording.task = task ?? recording.task;
  await Promise.all([save(), outbox.post(recording.id, { type: "follow", episode, task })]);
}
