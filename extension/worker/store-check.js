// Asks the server whether the sessions that the panel names are still there, since review may delete or change them.

import { connection } from "./connection.js";
import { outbox } from "./outbox.js";
import { notifyStateChanged, state } from "./state.js";
import { watchers } from "./watcher.js";

/** @type {Map<string, string>} Of each demonstration that has been named. Empty if memory no longer has it. */
const revisions = new Map();
let missing = { session: "", reason: "" };
let isChecking = false;

/** Returns why the server does not have the recording, or an empty string. */
export function whyMissing() {
  return missing.session === state.recording?.id ? missing.reason : "";
}

export async function checkStore() {
  const session = state.recording?.id;
  // Until the outbox is empty, the server may not have heard of the recording.
  if (!session || !outbox.isEmpty || isChecking) return;
  const controllers = [...watchers.values()].map((watcher) => watcher.suggestionController);
  const demonstrations = [...new Set(controllers.flatMap((controller) => controller.demonstrations))];
  const id = crypto.randomUUID();
  isChecking = true;
  const answer = await connection.request(id, JSON.stringify({ type: "check", id, session, demonstrations }));
  isChecking = false;
  if (answer?.type !== "checked") return;

  const isNews = answer.missing !== whyMissing();
  missing = { session, reason: answer.missing };
  if (isNews) notifyStateChanged();
  const changed = demonstrations.filter((episode) => {
    const [known, latest] = [revisions.get(episode), `${answer.revisions[episode] ?? ""}`];
    revisions.set(episode, latest);
    return known === undefined ? latest === "" : latest !== known;
  });
  for (const controller of controllers) {
    if (!controller.demonstrations.some((episode) => changed.includes(episode))) continue;
    controller.withdraw();
    controller.refresh();
  }
}
