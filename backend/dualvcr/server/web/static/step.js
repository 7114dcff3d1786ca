// The step page: selecting elements, the model's candidates, neighbours, and dragging out a region.

import { onGesture, rank, reveal, shapeOf } from "./canvas.js";
import { chooseRegion } from "./region.js";

/** @typedef {{ id: string, op?: string, text?: string, value?: string, score?: number, origin?: { task: string } }} Choice */

const elementList = /** @type {HTMLSelectElement} */ (document.querySelector("#element"));

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLButtonElement} */ (document.getElementById(id));
}

/** @param {string} id */
function optionOf(id) {
  return [...elementList.options].find((option) => option.value === id);
}

/**
 * @param {string} name of the class that only these elements are to have
 * @param {string[]} ids
 */
function mark(name, ids) {
  for (const shape of document.querySelectorAll(`#canvas .${name}`)) shape.classList.remove(name);
  for (const id of ids) shapeOf(id)?.classList.add(name);
}

/** @param {string} id */
function select(id) {
  elementList.value = id;
  byId("output-element").value = elementList.value;
  const { target, further } = optionOf(id)?.dataset ?? {};
  byId("point").disabled = byId("drop").disabled = byId("show-neighbours").disabled = !elementList.value;
  byId("accept").disabled = !elementList.value || (target !== undefined && further === undefined);
  byId("accept").textContent = further === undefined ? "Also accept" : "Do not accept";
  mark("chosen", [id]);
  showNeighbours([]);
  reveal(id);
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} textContent
 */
function part(tag, className, textContent) {
  return Object.assign(document.createElement(tag), { className, textContent });
}

/**
 * @param {Choice} choice
 * @param {number} index
 */
function item({ id, op, text, value, score, origin }, index) {
  const button = Object.assign(document.createElement("button"), { type: "button", onclick: () => select(id) });
  const isTarget = optionOf(id)?.dataset.target !== undefined;
  const words = part("span", "grows", "");
  const name = text || optionOf(id)?.text || (id === "null" ? "" : "(gone from the page)");
  words.append(part("span", "op", op ?? ""), " ", part("bdi", "", name));
  if (value) words.append(" ", part("bdi", "value", value));
  if (origin) words.append(" ", part("bdi", "soft", `as in “${origin.task}”`));
  button.append(part("span", "rank", `${index + 1}`), words);
  if (score !== undefined) {
    button.append(part("span", isTarget ? "right" : "soft", `${isTarget ? "✓ " : ""}${Math.round(score * 100)}%`));
    button.dataset.key = `${index + 1}`;
  }
  const li = document.createElement("li");
  li.append(button);
  return li;
}

/** @param {Choice[]} candidates */
function showCandidates(candidates) {
  const ids = candidates.map(({ id }) => id);
  byId("candidates").replaceChildren(...candidates.map(item));
  mark("suggested", ids);
  rank(ids);
}

/** @param {string[]} ids */
function showNeighbours(ids) {
  byId("neighbours").replaceChildren(...ids.map((id, index) => item({ id }, index)));
  mark("neighbour", ids);
}

/** @param {string} textContent */
function modelSays(textContent) {
  Object.assign(byId("model-says"), { textContent, hidden: !textContent });
}

async function askModel() {
  modelSays("Reading the page…");
  const answer = await fetch(byId("ask").dataset.url ?? "", { method: "POST" })
    .then((response) => response.json())
    .catch(() => ({ message: "The server did not answer." }));
  if (!answer.suggestions) return modelSays(answer.message);
  byId("model").textContent = answer.model;
  modelSays(answer.suggestions.length ? (answer.sure ? "" : "The model is not sure.") : "The model suggests nothing.");
  showCandidates(answer.suggestions.map((/** @type {any} */ each) => ({ ...each, id: `${each.backend_node_id}` })));
}

elementList.onchange = () => select(elementList.value);
byId("ask").onclick = askModel;
byId("show-neighbours").onclick = async () => {
  const query = new URLSearchParams({ element: elementList.value });
  showNeighbours(await (await fetch(`${byId("show-neighbours").dataset.url}?${query}`)).json());
};
onGesture(select, chooseRegion);

/** @type {(Choice & { node: number | null })[]} */
const recorded = JSON.parse(byId("recorded").textContent ?? "[]");
showCandidates(recorded.map((each) => ({ ...each, id: `${each.node}` })));
select([...elementList.options].find((option) => "target" in option.dataset)?.value ?? "");
document.querySelector("[aria-current=step]")?.scrollIntoView({ block: "nearest" });
// Someone who steps straight on leaves the model free for the recorders.
if ("atOnce" in byId("ask").dataset) setTimeout(askModel, 400);
