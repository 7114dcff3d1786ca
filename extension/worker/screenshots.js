// Takes pictures of tabs, and paints over secrets before a picture goes anywhere.

// Chrome allows two captures a second, for all windows together.
const PACE_MS = 520;
const QUALITY = 80;
const COVER = { colour: "#475569", margin: 2 };

let nextSlot = 0;
let tabSwitches = 0;

chrome.tabs.onActivated.addListener(() => tabSwitches++);

/** Resolves when it is the caller's turn to take a picture. */
export function waitForScreenshotSlot() {
  const wait = Math.max(0, nextSlot - Date.now());
  nextSlot = Date.now() + wait + PACE_MS;
  return new Promise((resolve) => setTimeout(resolve, wait));
}

/**
 * Takes a screenshot of a tab. Chrome photographs a window, not a tab, so the picture counts only if this tab was in
 * front throughout.
 * @param {number} tabId
 * @returns {Promise<string | null>} a data URL, or null if there can be no picture now
 */
export async function takeScreenshot(tabId) {
  const switchesBefore = tabSwitches;
  try {
    const tab = await chrome.tabs.get(tabId);
    if (!tab.active) return null;
    nextSlot = Math.max(nextSlot, Date.now() + PACE_MS);
    const url = await Promise.race([
      chrome.tabs.captureVisibleTab(tab.windowId, { format: "jpeg", quality: QUALITY }),
      new Promise((resolve) => setTimeout(resolve, 3000, null)), // A hidden window paints no frame.
    ]);
    return (await chrome.tabs.get(tabId)).active && tabSwitches === switchesBefore ? url : null;
  } catch {
    return null; // Navigation and the quota both make it fail. The step will say that it has no picture.
  }
}

/**
 * Paints over the secrets in a screenshot.
 * @param {string} url from `takeScreenshot`
 * @param {Rect} viewport
 * @param {Rect[]} secretBoxes
 * @returns {Promise<string>} a JPEG in base64
 */
export async function coverSecrets(url, viewport, secretBoxes) {
  if (!secretBoxes.length) return base64Of(url);
  const image = await createImageBitmap(await (await fetch(url)).blob());
  const canvas = new OffscreenCanvas(image.width, image.height);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.drawImage(image, 0, 0);
  pen.scale(image.width / viewport[2], image.height / viewport[3]);
  pen.translate(-viewport[0] - COVER.margin, -viewport[1] - COVER.margin);
  pen.fillStyle = COVER.colour;
  for (const [x, y, width, height] of secretBoxes)
    pen.fillRect(x, y, width + 2 * COVER.margin, height + 2 * COVER.margin);
  const reader = new FileReader();
  reader.readAsDataURL(await canvas.convertToBlob({ type: "image/jpeg", quality: QUALITY / 100 }));
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return base64Of(/** @type {string} */ (reader.result));
}

/**
 * Returns the payload of a data URL.
 * @param {string} url
 */
function base64Of(url) {
  return url.slice(url.indexOf(",") + 1);
}
