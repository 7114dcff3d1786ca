// Talking to the content scripts of a tab.

// A page that is busy, or shows `alert()`, does not answer.
const TIMEOUT_MS = 3000;

/**
 * Sends a message to one frame, and waits for its answer.
 * @param {number} tab
 * @param {number} frameId
 * @param {ToFrame} message
 * @returns {Promise<any>} the answer, or undefined if none came
 */
export function askFrame(tab, frameId, message, timeout = TIMEOUT_MS) {
  return new Promise((resolve) => {
    setTimeout(resolve, timeout);
    chrome.tabs.sendMessage(tab, message, { frameId }).then(resolve, () => resolve(undefined));
  });
}

/**
 * Sends a message to every frame of a tab, and waits for their answers.
 * @param {number} tab
 * @param {ToFrame} message
 * @returns {Promise<{ frameId: number, answer: any }[]>}
 */
export async function askFrames(tab, message, timeout = TIMEOUT_MS) {
  const frames = (await chrome.webNavigation.getAllFrames({ tabId: tab }).catch(() => null)) ?? [];
  return Promise.all(
    frames
      .filter((frame) => frame.documentLifecycle === "active")
      .map(async ({ frameId }) => ({ frameId, answer: await askFrame(tab, frameId, message, timeout) })),
  );
}

/**
 * Sends a message to every frame of a tab, without waiting.
 * @param {number} tab
 * @param {ToFrame} message
 */
export function tellFrames(tab, message) {
  chrome.tabs.sendMessage(tab, message).catch(() => {}); // Not every page can have content scripts.
}

/**
 * Has every frame ask again whether it is recorded. A page older than the extension gets its scripts now.
 * @param {number} tab
 */
export async function reassign(tab) {
  const [files, hook] = (chrome.runtime.getManifest().content_scripts ?? []).map(({ js }) => js ?? []);
  for (const { frameId, answer } of await askFrames(tab, { type: "reassign" })) {
    if (answer) continue;
    const target = { tabId: tab, frameIds: [frameId] };
    chrome.scripting
      .executeScript({ target, func: () => "dualvcrContent" in globalThis })
      .then(async ([{ result }]) => {
        if (result) return;
        await chrome.scripting.executeScript({ target, files });
        await chrome.scripting.executeScript({ target, files: hook, world: "MAIN" });
      })
      .catch(() => {}); // The panel says so if Chrome keeps extensions out of this page.
  }
}
