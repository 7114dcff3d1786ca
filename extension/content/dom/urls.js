// Reads the names of files from addresses. It needs no page, so the worker imports it too.

/**
 * Returns the last part of an address's path, which names a download that has no other name.
 * @param {string} url
 */
export function fileNameIn(url) {
  const path = /^https?:/.test(url) ? new URL(url).pathname : "";
  return percentDecoded(path.slice(path.lastIndexOf("/") + 1)) || "download";
}

/**
 * Resolves percent escapes, and leaves malformed ones as they are.
 * @param {string} text
 */
export function percentDecoded(text) {
  return new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text") ?? "";
}
