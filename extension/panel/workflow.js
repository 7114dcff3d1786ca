// The card of the workflow to which the task is bound: its inputs, how far its run has come, and its outputs.

import { byId, createElement, describePress, fromTemplate, setText, setValue, show } from "./parts.js";

const STATUS_WORDS = {
  ready: "Known workflow",
  running: "Running",
  confirming: "Confirm this step",
  stopped: "Stopped",
  failed: "Failed",
  done: "Done, and verified",
};

/**
 * Draws the card.
 * @param {PanelState} state
 */
export function renderWorkflow({ run, recording, mayEditInputs }) {
  const isRecording = recording?.status === "recording";
  show({ workflow: run !== null && (isRecording || run.status === "done") });
  if (!run) return;
  const { workflow, status, step, move, moves } = run;
  const isActive = status === "running" || status === "confirming";
  byId("workflow").dataset.state = status;
  setText("run-status", STATUS_WORDS[status]);
  setText("run-progress", move === null || status === "done" ? "" : `Step ${move + 1} of ${moves}`);
  setText("template", workflow.template);
  setText("run-message", run.message || (workflow.doubts.length ? `Check the inputs: ${workflow.doubts[0]}.` : ""));
  setText("do-the-rest", run.attempts.length ? "Continue" : "Do the rest");
  byId("confirm").dataset.move = `${move}`;
  byId("first-page").title = workflow.start;
  const texts = step && { op: step.op, name: step.text, value: step.value, notes: describePress(step.press) };
  byId("run-step").replaceChildren(texts ? fromTemplate("step", texts) : "");
  show({
    inputs: status !== "done" && workflow.inputs.length > 0,
    "run-step": step !== null,
    "run-controls": status !== "done",
    "do-the-rest": !isActive,
    "first-page": !isActive && !recording?.steps.length,
    confirm: status === "confirming",
    "stop-run": isActive,
    "stop-hint": status === "running",
  });
  renderInputFields(workflow, `${recording?.id}`, !mayEditInputs);
  renderOutputs(run.outputs, `${recording?.id} ${status}`);
}

/**
 * Shows the values that the worker would use. They may have been typed in another panel.
 * @param {WorkflowRun | null} run
 */
export function renderInputValues(run) {
  for (const field of inputFields()) {
    const values = run?.workflow.inputs.find(({ name }) => name === field.name)?.values ?? [];
    if (`${valuesOf(field)}` !== `${values}`) setValue(field, values.join("\n"));
  }
}

/**
 * Returns what a field holds. That of a list has an item on each line.
 * @param {HTMLInputElement} field
 */
export function valuesOf(field) {
  return field.matches("textarea") ? field.value.split("\n").filter((line) => line.trim()) : [field.value];
}

/**
 * Draws the past workflows whose tasks have the words that the user has typed to find one.
 * @param {Protocol.ListedWorkflow[]} workflows
 * @param {(workflow: Protocol.ListedWorkflow) => void} onPick
 */
export function renderPastWorkflows(workflows, onPick) {
  const words = byId("find-workflow").value.toLowerCase().split(/\s+/);
  const found = workflows.filter(({ task }) => words.every((word) => task.toLowerCase().includes(word)));
  byId("past-list").replaceChildren(
    ...found.map((workflow) => {
      const item = fromTemplate("past-workflow", { name: workflow.task, notes: `${workflow.steps} steps` });
      item.querySelector("button")?.addEventListener("click", () => onPick(workflow));
      return item;
    }),
  );
  setText("no-past", found.length ? "" : workflows.length ? "None has these words." : "Finish a task, and it is here.");
}

/**
 * Draws the outputs once, since drawing them again would undo the user's selection.
 * @param {WorkflowRun["outputs"]} outputs
 * @param {string} stamp changes when they may have
 */
function renderOutputs(outputs, stamp) {
  if (byId("outputs").dataset.stamp === stamp) return;
  byId("outputs").dataset.stamp = stamp;
  const entries = Object.entries(outputs).flatMap(([name, value]) => [createElement("dt", name), outputElement(value)]);
  byId("outputs").replaceChildren(...entries);
}

function inputFields() {
  return /** @type {HTMLInputElement[]} */ ([...byId("inputs").querySelectorAll("[name]")]);
}

/**
 * Creates the fields once for each recording, since a field that is replaced loses the caret.
 * @param {Protocol.BoundWorkflow} workflow
 * @param {string} session
 * @param {boolean} isReadOnly
 */
function renderInputFields({ inputs }, session, isReadOnly) {
  if (byId("inputs").dataset.session !== session) {
    byId("inputs").dataset.session = session;
    byId("inputs").replaceChildren(...inputs.flatMap(labelledField));
  }
  for (const field of inputFields()) field.readOnly = isReadOnly;
}

/**
 * Returns the label and the field of an input, and the options that the field proposes.
 * @param {Protocol.BoundInput} input
 * @param {number} index
 */
function labelledField({ name, type, values, options }, index) {
  const id = `input-${index}`;
  const field = createElement(type === "list" ? "textarea" : "input", "");
  Object.assign(field, { id, name, value: values.join("\n"), dir: "auto", autocomplete: "off" });
  if (type === "list") Object.assign(field, { rows: 3, placeholder: "One a line" });
  field.setAttribute("list", `${id}-options`);
  const proposals = Object.assign(createElement("datalist", ""), { id: `${id}-options` });
  proposals.append(...options.map((option) => new Option(option)));
  return [Object.assign(createElement("label", name), { htmlFor: id }), field, proposals];
}

/**
 * Returns an output as a text, or as a table, which can be copied into a spreadsheet.
 * @param {WorkflowRun["outputs"][string]} value
 */
function outputElement(value) {
  if (!Array.isArray(value)) return createElement("dd", value ?? "");
  if (!value.length) return createElement("dd", "(empty)");
  const [definition, table] = [createElement("dd", ""), document.createElement("table")];
  const headings = typeof value[0] === "object" ? Object.keys(value[0]) : [];
  if (headings.length) table.insertRow().append(...headings.map((heading) => createElement("th", heading)));
  for (const item of value) {
    const cells = typeof item === "string" ? [item] : headings.map((heading) => item[heading]);
    table.insertRow().append(...cells.map((cell) => createElement("td", cell)));
  }
  definition.append(table);
  return definition;
}
