// Observes what the recording's tabs send and download. It changes no request, and keeps no header.

import { fileNameIn, percentDecoded } from "../content/dom/urls.js";
import { awaitsResponses, noteDownload, noteRequest, noteStatus } from "./outcomes.js";
import { isBlocked, isRecorded, loaded, state, stateEvents } from "./state.js";
import { historyOf } from "./tab-history.js";
import { watchers } from "./watcher.js";

const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];
const LATE_STATUS_MS = 20_000;
const WEB = ["http://*/*", "https://*/*"];
// The browser shows a response of these types, and saves any other.
const SHOWN_TYPES =
  /^(text\/(?!csv|calendar|tab-sep)|image\/|audio\/|video\/|multipart\/|application\/(pdf|.*(json|xml|script)$))/;

let lateStatusTimer = 0;

/**
 * Passes on a request that may change the site.
 * @param {chrome.webRequest.OnBeforeRequestDetails} request
 * @returns {undefined}
 */
function onBeforeRequest(request) {
  if (SAFE_METHODS.includes(request.method)) return;
  loaded.then(() => {
    if (belongsToRecording(request)) noteRequest(request);
  });
}

/**
 * Passes on the status of a request that may change the site.
 * @param {chrome.webRequest.OnHeadersReceivedDetails} response
 * @returns {undefined}
 */
function onResponse({ method, requestId, statusCode }) {
  if (!SAFE_METHODS.includes(method)) loaded.then(() => noteStatus(requestId, statusCode));
}

/**
 * Passes on that a request will get no response.
 * @param {chrome.webRequest.OnErrorOccurredDetails} failure
 */
function onError({ requestId }) {
  loaded.then(() => noteStatus(requestId, null));
}

/**
 * Passes on the name of a file that a frame gets in place of a page.
 * @param {chrome.webRequest.OnHeadersReceivedDetails} response
 * @returns {undefined}
 */
function onFrameResponse(response) {
  const name = downloadName(response);
  loaded.then(() => {
    if (name && belongsToRecording(response)) noteDownload(name, response.timeStamp);
  });
}

/**
 * Tells whether a request comes from a recorded tab, or from the service worker of a site that one shows.
 * @param {{ tabId: number, url: string, initiator?: string }} request
 */
function belongsToRecording({ tabId, url, initiator }) {
  /** @type {(tab: number) => string[]} */
  const originsIn = (tab) => {
    const frames = watchers.get(tab)?.views[0]?.frames.values() ?? [];
    return [...frames].map((frame) => URL.parse(frame.url)?.origin ?? "");
  };
  if (isBlocked(url) || isBlocked(initiator) || isBlocked(historyOf(tabId).url)) return false;
  if (tabId !== chrome.tabs.TAB_ID_NONE) return isRecorded(tabId);
  return (state.recording?.tabs ?? []).some((tab) => isRecorded(tab) && originsIn(tab).includes(initiator ?? "none"));
}

/**
 * Returns the name under which a response is saved, or an empty string if it is shown.
 * @param {chrome.webRequest.OnHeadersReceivedDetails} response
 */
function downloadName({ url, statusCode, responseHeaders = [] }) {
  /** @type {(wanted: string) => string} */
  const header = (wanted) => responseHeaders.find(({ name }) => name.toLowerCase() === wanted)?.value?.trim() ?? "";
  const [disposition, type] = [header("content-disposition"), header("content-type").split(";")[0].toLowerCase()];
  const isSaved = /^attachment/i.test(disposition) || (type !== "" && !SHOWN_TYPES.test(type));
  if (statusCode !== 200 || !isSaved) return "";
  // https://www.rfc-editor.org/rfc/rfc6266#section-4.3
  const encoded = /filename\*=[^']*'[^']*'([^;]+)/i.exec(disposition)?.[1];
  const [, quoted, bare] = /filename=(?:"([^"]*)"|([^;]*))/i.exec(disposition) ?? [];
  return encoded ? percentDecoded(encoded) : quoted || bare || fileNameIn(url);
}

/**
 * Adds or removes the listeners. While they are there, every request of the browser wakes the worker.
 * @param {boolean} isRecording
 */
function listen(isRecording) {
  const { onBeforeRequest: requests, onHeadersReceived: responses, onErrorOccurred: errors } = chrome.webRequest;
  if (isRecording === requests.hasListener(onBeforeRequest)) return;
  clearTimeout(lateStatusTimer);
  if (isRecording) {
    requests.addListener(onBeforeRequest, { urls: WEB }, ["requestBody"]);
    responses.addListener(onFrameResponse, { urls: WEB, types: ["main_frame", "sub_frame"] }, ["responseHeaders"]);
    if (!responses.hasListener(onResponse)) responses.addListener(onResponse, { urls: WEB });
    if (!errors.hasListener(onError)) errors.addListener(onError, { urls: WEB });
  } else {
    requests.removeListener(onBeforeRequest);
    responses.removeListener(onFrameResponse);
    // The responses to the last requests may still come.
    const removeRest = () => {
      responses.removeListener(onResponse);
      errors.removeListener(onError);
    };
    lateStatusTimer = setTimeout(removeRest, awaitsResponses() ? LATE_STATUS_MS : 0);
  }
}

/** Observes the network whenever a task is being recorded. */
export function watchNetwork() {
  // The request that wakes a stopped worker reaches only the listeners that it adds at once.
  listen(true);
  loaded.then(() => {
    const update = () => listen(state.recording?.status === "recording");
    stateEvents.addEventListener("change", update);
    update();
  });
}
