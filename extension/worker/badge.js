// The badge on the extension's icon, which shows that recording goes on while the panel is closed.

import { outbox } from "./outbox.js";
import { state } from "./state.js";

const BADGES = {
  recording: { text: "REC", color: "#c0262d", title: "dualvcr is recording" },
  paused: { text: "II", color: "#5d667c", title: "dualvcr is paused" },
  refused: { text: "!", color: "#b45309", title: "dualvcr has steps that are not saved" },
  idle: { text: "", color: "#5d667c", title: "Open dualvcr" },
};

/** @type {object | null} */
let shown = null;

export function updateBadge() {
  const status = state.recording?.status;
  const badge =
    status === "recording" || status === "paused" ? BADGES[status] : BADGES[outbox.refused.length ? "refused" : "idle"];
  if (badge === shown) return;
  shown = badge;
  chrome.action.setBadgeText({ text: badge.text });
  chrome.action.setBadgeBackgroundColor({ color: badge.color });
  chrome.action.setTitle({ title: badge.title });
}
