// A site that is blocked in mid-task loses the steps that were recorded on it before.

import { unlist } from "./intake.js";
import { outbox } from "./outbox.js";
import { isAmong, save, state } from "./state.js";

/**
 * Lists the steps of the task under way that show one of these sites, or that went to one.
 * @param {string[]} sites
 */
export function stepsOn(sites) {
  const { recording } = state;
  const isUnderWay = recording?.status === "recording" || recording?.status === "paused";
  return isUnderWay ? recording.steps.filter(({ hosts }) => hosts?.some((host) => isAmong(host, sites))) : [];
}

export async function eraseBlockedSteps() {
  await outbox.takeIn();
  const [session, ids] = [state.recording?.id, stepsOn(state.settings.blockedSites).map(({ id }) => id)];
  if (!session || !ids.length) return;
  await outbox.discard(ids);
  ids.forEach(unlist);
  await save();
  for (const step of ids) await outbox.post(session, { type: "retract", step, erase: true });
}
