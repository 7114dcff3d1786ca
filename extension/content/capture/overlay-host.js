// Keeps the extension's own overlay out of captures and out of the page's changes.

/** @type {Element | null} */
let overlayHost = null;

/**
 * Names the element that holds the overlay.
 * @param {Element} host
 */
export function setOverlayHost(host) {
  overlayHost = host;
}

/**
 * Tells whether a node is the element that holds the overlay.
 * @param {Node | undefined} node
 */
export function isOverlayHost(node) {
  return node === overlayHost;
}
