// "Do the rest": asks the server for a workflow's next step, shows it and performs it, until something needs the user.
// A step is noted as attempted before it is performed, and the server never hands out an attempted step again.

import { MASK, WORKFLOW_MODEL } from "../generated/constants.js";
import { tellFrames } from "./frames.js";
import { freshView } from "./fresh-view.js";
import { NAVIGATIONS, performNavigation } from "./navigate.js";
import { browserEventsSettled } from "./navigations.js";
import { outbox } from "./outbox.js";
import { flushOutcomes } from "./outcomes.js";
import { known } from "./redaction.js";
import { currentRun, isRunActive, saveRun } from "./run-state.js";
import { isRecorded, state } from "./state.js";
import { placeSuggestions } from "./suggestion-controller.js";
import { historyOf } from "./tab-history.js";
import { wholePage } from "./views.js";
import { watcherOf, watchers } from "./watcher.js";
import { askServer, commitInputs, inputsOf } from "./workflows.js";

const SHOW_MS = 350;
const POLL_MS = 200;
const PATIENCE_MS = 10_000;
// The page may be showing a dialog, which the user has to read and answer.
const PATIENCE_WITHOUT_PAGE_MS = 60_000;
const LEAVE_FIELD_MS = 2000;
// After this many refusals, the page is taken for one that never stops changing, as with a clock.
const REFUSALS_FOR_CHANGE = 3;

/** @typedef {{ reason: string, isFailure?: boolean, patience?: number }} Obstacle What a run is waiting for. */

class Runner {
  /** @type {(offer: Offer) => unknown} Is given the offer of DONE when the workflow has been verified. */
  onVerified = () => {};

  #controller = new AbortController();
  #refusals = 0;

  /** Begins the run, or goes on after a stop. Does nothing if it is under way, as after a double click. */
  async start() {
    const run = currentRun();
    if (!run || state.recording?.status !== "recording") throw new Error("There is no workflow to perform.");
    if (!isRunActive() && run.status !== "done") await this.#launch(run, state.recording, null);
  }

  /**
   * Lets the run perform the step before which it has paused.
   * @param {number} move A late or second click names an earlier move, and so confirms nothing.
   */
  async confirm(move) {
    const run = currentRun();
    if (run?.status === "confirming" && run.move === move && state.recording)
      await this.#launch(run, state.recording, move);
  }

  /** Stops the run if it is under way. */
  async stop() {
    const run = currentRun();
    if (run && isRunActive()) await this.#end(run, "stopped", "You stopped it.");
  }

  /** Takes the task's tab to the page on which the demonstration began. */
  async openFirstPage() {
    const [run, tab] = [currentRun(), state.recording?.front];
    if (!run || !tab || isRunActive()) return;
    const refusal = await performNavigation(tab, { op: "GOTO", offer: null, taken: null }, run.workflow.start);
    if (refusal) throw new Error(refusal);
  }

  /**
   * Starts the loop, and returns without waiting for it.
   * @param {WorkflowRun} run
   * @param {Recording} recording
   * @param {number | null} confirmed
   */
  async #launch(run, recording, confirmed) {
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    Object.assign(run, { status: "running", message: "", step: null, confirmed });
    announceToTabs();
    await saveRun();
    this.#loop(run, recording, signal).catch((error) => {
      if (!signal.aborted) this.#end(run, "stopped", error.message);
    });
  }

  /**
   * Takes turns until the run pauses or ends. Rejects with the reason if it has to stop.
   * @param {WorkflowRun} run
   * @param {Recording} recording
   * @param {AbortSignal} signal
   */
  async #loop(run, recording, signal) {
    const launchedAt = Date.now();
    this.#refusals = 0;
    if (!run.attempts.length) await commitInputs(run, recording);
    while (!signal.aborted) {
      const obstacle = await this.#takeTurn(run, recording, signal, launchedAt);
      if (!obstacle || signal.aborted) continue;
      const { reason, isFailure, patience = PATIENCE_MS } = obstacle;
      const waited = Date.now() - Math.max(launchedAt, lastActionAt(run, recording));
      if (waited > patience) return this.#end(run, isFailure ? "failed" : "stopped", reason);
      // Some fields save only when they are left.
      if (isFailure && waited > LEAVE_FIELD_MS && recording.front && recording.steps.at(-1)?.op === "TYPE")
        tellFrames(recording.front, { type: "leaveField" });
      await update(run, { message: waited > LEAVE_FIELD_MS ? reason : "" });
      await pause(POLL_MS);
    }
  }

  /**
   * Looks at the page once, and does what the server says.
   * @param {WorkflowRun} run
   * @param {Recording} recording
   * @param {AbortSignal} signal
   * @param {number} launchedAt
   * @returns {Promise<Obstacle | void>}
   */
  async #takeTurn(run, recording, signal, launchedAt) {
    await browserEventsSettled();
    const tab = recording.front;
    if (tab === null || !isRecorded(tab)) throw new Error("The task's tab has been closed.");
    if (!(await chrome.tabs.get(tab)).active) return { reason: "The task's tab is not in front." };
    const view = await freshView(tab);
    if (!view) {
      return {
        reason: "The page cannot be read. If it asks a question, answer it.",
        patience: PATIENCE_WITHOUT_PAGE_MS,
      };
    }
    // The server reads the steps and their requests from its store.
    await flushOutcomes();
    while (!outbox.isEmpty && Date.now() < view.at + PATIENCE_MS) await pause(20);
    if (!outbox.isEmpty || outbox.refused.length) throw new Error("The server has not saved the steps so far.");
    if (recording.steps.some(({ at, op, model }) => at > launchedAt && op in NAVIGATIONS && model !== WORKFLOW_MODEL))
      throw new Error("You went to another page.");
    if (view.startedAt < lastActionAt(run, recording)) return { reason: "The page keeps changing." };

    const { snapshot, indices } = wholePage(view);
    const { episode, revision } = run.workflow;
    const { instruction, moves } = await askServer("instructed", {
      type: "next_move",
      session: recording.id,
      episode,
      revision,
      inputs: inputsOf(run),
      attempts: run.attempts,
      snapshot,
      waited: Math.min(view.startedAt - lastActionAt(run, recording), PATIENCE_MS),
    });
    signal.throwIfAborted();
    Object.assign(run, { moves, move: instruction.move ?? run.move });
    const { kind, suggestion } = instruction;
    const reason = explain(instruction);
    if (kind === "wait") return { reason, isFailure: instruction.is_failure };
    if (!suggestion) return this.#end(run, kind === "failed" ? "failed" : "stopped", reason);

    const suggestions = placeSuggestions([suggestion], view, indices, this.#refusals >= REFUSALS_FOR_CHANGE);
    if (!suggestions.length) return { reason: "The step's frame cannot be reached." };
    const id = crypto.randomUUID();
    const offer = { id, model: WORKFLOW_MODEL, sure: true, nothingFits: false, shown: true, suggestions };
    if (kind !== "done") return this.#perform(run, tab, offer, instruction, signal);
    run.outputs = instruction.outputs;
    await this.#end(run, "done", reason);
    this.onVerified(offer);
  }

  /**
   * Shows a step, and performs it unless it needs the user.
   * @param {WorkflowRun} run
   * @param {number} tab
   * @param {Offer} offer
   * @param {Protocol.Instruction} instruction
   * @param {AbortSignal} signal
   * @returns {Promise<Obstacle | void>}
   */
  async #perform(run, tab, offer, { move, warning }, signal) {
    const [step] = offer.suggestions;
    if (step.value.includes(MASK) && !known.taskSecrets.some(({ value }) => value !== MASK))
      throw new Error(`“${step.text}” takes a secret. Type it yourself, and then continue.`);
    const { suggestionController } = watcherOf(tab);
    suggestionController.present(offer);
    if (warning && run.confirmed !== move) {
      this.#controller.abort();
      return update(run, { status: "confirming", message: warning, step });
    }
    await update(run, { message: "", step });
    await pause(SHOW_MS);

    const attempt = { move, at: Date.now() };
    await update(run, { attempts: [...run.attempts, attempt] });
    // Only a refusal proves that nothing was done. With no answer, the attempt stands.
    const refusal = signal.aborted
      ? "It was stopped."
      : await suggestionController.accept({ type: "accept", offer: offer.id, index: 0, value: null });
    this.#refusals = refusal ? this.#refusals + 1 : 0;
    if (!refusal) return;
    await update(run, { attempts: run.attempts.filter((other) => other !== attempt) });
    return { reason: refusal };
  }

  /**
   * Ends the loop, and gives the tabs back to the user.
   * @param {WorkflowRun} run
   * @param {WorkflowRun["status"]} status
   * @param {string} message
   */
  async #end(run, status, message) {
    this.#controller.abort();
    Object.assign(run, { status, message, step: null, confirmed: null });
    announceToTabs();
    await saveRun();
  }
}

/**
 * Changes a run, and resolves once that is stored.
 * @param {WorkflowRun} run
 * @param {Partial<WorkflowRun>} changes
 */
function update(run, changes) {
  Object.assign(run, changes);
  return saveRun();
}

/** Tells the task's frames whether a click or a key is to stop a run, and renews or withdraws the suggestions. */
export function announceToTabs() {
  for (const tab of state.recording?.tabs ?? []) tellFrames(tab, { type: "run", isActive: isRunActive() });
  for (const { suggestionController } of watchers.values()) {
    suggestionController.withdraw();
    suggestionController.refresh();
  }
}

/**
 * Returns when the last step was attempted or made, or the tab got to its page, whichever is latest.
 * @param {WorkflowRun} run
 * @param {Recording} recording
 */
function lastActionAt({ attempts }, { steps, front }) {
  const arrivedAt = front === null ? 0 : Math.floor(historyOf(front).arrivedAt);
  return Math.max(attempts.at(-1)?.at ?? 0, steps.at(-1)?.at ?? 0, arrivedAt);
}

/**
 * Returns an instruction's reason as a sentence, with the step that it is about.
 * @param {Protocol.Instruction} instruction
 */
function explain({ reason, step }) {
  const sentence = reason.charAt(0).toUpperCase() + reason.slice(1).replace(/\.?$/, ".");
  return step ? `${sentence} The step is: ${step}` : sentence;
}

/**
 * Resolves after this long.
 * @param {number} milliseconds
 */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export const runner = new Runner();
