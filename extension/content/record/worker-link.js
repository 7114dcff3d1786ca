// Connects this frame to the worker, and to the outbox that the worker drains.

import { randomId } from "../dom/identity.js";
import { maskAgain } from "../privacy/redaction.js";
import { secrets } from "../privacy/secrets.js";
import { nextTimestamp } from "./clock.js";

const ATTEMPTS = 8;
const HANDOVER_MS = 500;

/** @typedef {{ at: number, origin: string, assignment: Assignment }} Handover */
/** @typedef {SmallChange | Reaction | Omit<Draft, "tab"> | Omit<UnloadSnapshot, "tab">} Body */

class WorkerLink {
  /** @type {Assignment | null | undefined} Null while not recorded; undefined until the worker has said. */
  assignment = undefined;
  /** @type {{ id: string, at: number, body: Body }[]} */
  #early = [];
  /** Whether a task has been under way in this page's time, though the page may not be recorded. */
  hasMetTask = false;
  #secretsHeardAt = 0;
  #serial = 0;

  /**
   * Tells whether gestures are to be recorded. A page can be used before the worker has answered, so gestures count
   * until it says otherwise.
   */
  get listening() {
    return this.assignment !== null;
  }

  /**
   * Takes the worker's word on whether this frame is recorded, and posts the changes that waited for it.
   * @param {Assignment | null} assignment
   */
  assign(assignment) {
    this.assignment = assignment;
    if (Object.values(assignment?.secrets ?? {}).flat().length) this.#secretsHeardAt = nextTimestamp();
    const early = this.#early.splice(0);
    if (early.length && assignment?.selectors.length) {
      this.reportProblem("An action came before your masking rules had reached the page, so it was not recorded.");
    } else {
      for (const { id, at, body } of early) this.post(body, id, at);
    }
  }

  /**
   * Writes a change to the outbox in this very task. A message to a sleeping worker is lost when the page navigates.
   * @param {Body} body
   */
  post(body, id = randomId(), at = Date.now()) {
    if (this.assignment === undefined) this.#early.push({ id, at, body });
    if (!this.assignment) return;
    if (at <= this.#secretsHeardAt) maskAgain(body);
    const { session, tab } = this.assignment;
    const key = `outbox:${Date.now()}:${`${this.#serial++}`.padStart(9, "0")}:${id}`;
    const entry = JSON.stringify({ id, session, at, ...body, ...("capture" in body && { tab }) });
    chrome.storage.local.set({ [key]: entry }).catch((error) => {
      this.reportProblem(`The browser could not store an action (${error.message}). Is its disk full?`);
    });
  }

  /**
   * Has the panel list something that could not be captured.
   * @param {string} text
   */
  reportProblem(text) {
    this.send({ type: "problem", text });
  }

  /**
   * Sends a message to the worker.
   * @param {FromFrame} message
   * @returns {Promise<any>} the answer, or undefined if the extension has been reloaded or removed
   */
  async send(message) {
    // A message is lost if Chrome stops the worker just then. The next one starts it again.
    for (let attempt = 0; attempt < ATTEMPTS && chrome.runtime?.id; attempt++) {
      const answer = await chrome.runtime.sendMessage(message).catch(() => undefined);
      if (answer) return answer;
      await new Promise((resolve) => setTimeout(resolve, 50 * attempt));
    }
    return undefined;
  }

  /**
   * Leaves word for the tab's next page, which cannot tell by itself which tab it is in, nor what it has to mask.
   * Session storage is never written to disk.
   */
  handOver = () => {
    if (!this.assignment) return;
    const assignment = { ...this.assignment, secrets: secrets.known };
    chrome.storage.session.set({ handover: { at: Date.now(), origin: location.origin, assignment } });
  };

  /**
   * Returns the frame's assignment as far as storage can tell it while the worker may be asleep.
   * @param {number} arrivedAt when the tab turned to this page
   * @returns {Promise<Assignment | null | undefined>}
   */
  async presumedAssignment(arrivedAt) {
    /** @type {[{ recording?: Recording, settings?: Settings }, { handover?: Handover }]} */
    const [{ recording, settings }, { handover }] = await Promise.all([
      chrome.storage.local.get(["recording", "settings"]),
      // This is closed to content scripts until the worker has first run.
      chrome.storage.session.get("handover").catch(() => ({})),
    ]);
    this.hasMetTask ||= recording?.status === "recording" || recording?.status === "paused";
    if (recording?.status === "paused")
      secrets.configure({ selectors: settings?.selectors ?? [], secrets: {}, taskSecrets: [] });
    if (recording?.status !== "recording") return null;
    if (window !== window.top || handover?.assignment.session !== recording.id) return undefined;
    // That is just after the page before it in the same tab has been told to unload.
    if (Math.abs(arrivedAt - handover.at) >= HANDOVER_MS) return undefined;
    chrome.storage.session.remove("handover");
    return handover.origin !== location.origin && settings?.blockedSites.length ? undefined : handover.assignment;
  }
}

export const workerLink = new WorkerLink();

/**
 * Runs a function, and shows any error in the panel instead of throwing it.
 * @param {() => void} work
 */
export function reportingErrors(work) {
  try {
    work();
  } catch (error) {
    workerLink.reportProblem(`An action could not be captured (${error}).`);
  }
}
