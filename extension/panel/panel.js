// The side panel. It keeps no state of its own: it shows the worker's, and sends it commands.

import { byId, render, setText } from "./render.js";

/** @type {PanelState | null} */
let state = null;
let showsSettings = false;

function connect() {
  const port = chrome.runtime.connect();
  port.onMessage.addListener((/** @type {PanelState} */ latest) => {
    if (latest.settings.blind !== state?.settings.blind) byId("blind").checked = latest.settings.blind;
    if (latest.listedTask?.number !== state?.listedTask?.number) byId("task").value = latest.listedTask?.task ?? "";
    if (document.activeElement !== byId("answer")) byId("answer").value = latest.recording?.answer ?? "";
    state = latest;
    render(state, showsSettings);
  });
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError; // Reading it marks it as handled: Chrome has stopped the worker.
    setTimeout(connect, 200);
  });
}

/**
 * @param {Command} command
 * @returns {Promise<boolean>} whether it worked
 */
async function send(command) {
  const { error } = await chrome.runtime.sendMessage(command);
  setText("error", error ?? "");
  return !error;
}

/**
 * @param {string} id
 * @param {(form: HTMLFormElement) => unknown} handler
 */
function onSubmit(id, handler) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handler(/** @type {HTMLFormElement} */ (event.target));
  });
}

/** @param {boolean} shown */
function showSettings(shown) {
  if (!state) return;
  showsSettings = shown;
  byId("selectors").value = state.settings.selectors.join("\n");
  byId("blocked-sites").value = state.settings.blockedSites.join("\n");
  render(state, showsSettings);
}

/** @param {string} id */
function linesOf(id) {
  return byId(id)
    .value.split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

/** @param {string} selector */
function isSelector(selector) {
  try {
    document.body.matches(`${selector},a`); // The tail exposes an unclosed bracket, which would swallow the next line.
    return CSS.supports(`selector(:is(${selector}))`);
  } catch {
    return false;
  }
}

/** @param {string} site a host name, or an address copied from the address bar */
function hostOf(site) {
  const host = URL.parse(site.includes("://") ? site : `http://${site.replace(/^\*?\./, "")}`)?.hostname ?? "";
  return /^[\w.:[\]-]+$/.test(host) ? host.replace(/^www\./, "") : "";
}

onSubmit("pairing", async (form) => {
  if (!(await send({ type: "pair", link: byId("link").value }))) return;
  form.reset();
  showSettings(false);
});

onSubmit("privacy", async () => {
  const [selectors, sites] = [linesOf("selectors"), linesOf("blocked-sites")];
  const [badSelector, badSite] = [selectors.find((each) => !isSelector(each)), sites.find((site) => !hostOf(site))];
  if (badSelector) setText("error", `“${badSelector}” is not a CSS selector. Nothing was saved.`);
  else if (badSite) setText("error", `“${badSite}” is not the name of a site. Nothing was saved.`);
  else if (await send({ type: "configure", settings: { selectors, blockedSites: sites.map(hostOf) } }))
    showSettings(false);
});

onSubmit("new-task", async () => {
  await send({ type: "configure", settings: { blind: byId("blind").checked } });
  const listed = state?.listedTask?.task;
  if (await send({ type: "start", task: listed ?? byId("task").value })) byId("task").value = listed ?? "";
});

onSubmit("skipping", async (form) => {
  await send({ type: "skip", reason: byId("reason").value });
  form.reset();
});

onSubmit("suggestions", (form) => {
  const list = byId("suggestions");
  const index = [...list.querySelectorAll("form")].indexOf(form);
  const input = /** @type {HTMLInputElement} */ (form.querySelector("input"));
  send({ type: "accept", offer: list.dataset.offer ?? "", index, value: input.hidden ? null : input.value });
});

byId("toggle-settings").onclick = () => showSettings(!showsSettings);
byId("next-task").onclick = () => send({ type: "next" });
byId("leave").onclick = () => send({ type: "leave" });
byId("pause").onclick = () => send({ type: "pause" });
byId("resume").onclick = () => send({ type: "resume" });
byId("undo").onclick = () => send({ type: "undo" });
byId("finish").onclick = async () => {
  byId("finish").disabled = true; // The final page takes a moment, and a second click would find no task.
  await send({ type: "finish", rejected: false, answer: byId("answer").value }).finally(() => {
    byId("finish").disabled = false;
  });
};
byId("answer").oninput = () => send({ type: "answer", answer: byId("answer").value });
byId("reject").onclick = () => send({ type: "finish", rejected: true });
byId("adopt").onclick = () => state?.tab && send({ type: "adopt", tab: state.tab.id });

byId("task").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("task").form?.requestSubmit();
};

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input,textarea");
  const isShortcut = event.altKey ? event.shiftKey : !isTyping;
  const index = ["Digit1", "Digit2", "Digit3"].indexOf(event.code);
  const form = byId("suggestions").querySelectorAll("form")[index];
  if (!form || !isShortcut || event.ctrlKey || event.metaKey || event.repeat) return;
  event.preventDefault();
  form.requestSubmit();
});

connect();
