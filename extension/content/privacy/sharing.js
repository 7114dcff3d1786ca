// Hands secrets to the other frames of the page faster than a message through the worker could.

/**
 * Gives secrets to every frame of the same origin at once, as a script of the page could.
 * @param {KnownSecrets} values
 * @param {Window} frame
 */
export function shareSecrets(values, frame = window.top ?? window) {
  try {
    // Frames of one origin share the extension's world, and so can call each other's content scripts.
    /** @type {Window & typeof globalThis} */ (frame).dualvcrContent.adoptSecrets(values);
  } catch {
    // Another origin, or a frame with no content script.
  }
  for (let index = 0; index < frame.length; index++) shareSecrets(values, frame[index]);
}
