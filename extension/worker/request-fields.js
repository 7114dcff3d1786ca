// Reads the fields of a request, by the rules of `Request.fields` in backend/dualvcr/browser/guard/requests.py.
// The values are raw, and stay in the worker's memory until request-reduction.js has reduced them.

/** @typedef {[name: string, value: string]} Field */

const MAX_BODY_BYTES = 2_000_000;
const MULTIPART_FIELD = /form-data; name="([^"]*)"(?:; filename="([^"]*)"|\r\n\r\n([^\r]*))/g;
const OPERATION_FIELDS = /^(\d+\.)?(_method|action|cmd|do|event|method|op|operation|operationName)$/;
const IDENTIFIER = /^[A-Za-z_][\w.:/-]{0,79}$/;
const GRAPHQL_TEXT = /"""[\s\S]*?"""|"(?:[^"\\]|\\.)*"|#.*/g;

/**
 * Returns the parameters of a request's query, and then the fields of its body.
 * @param {chrome.webRequest.OnBeforeRequestDetails} request
 * @returns {Field[]}
 */
export function fieldsOf({ url, requestBody }) {
  const query = [...new URL(url).searchParams].filter(([, value]) => value !== "");
  const body = requestBody?.formData ? formFields(requestBody.formData) : textFields(textOf(requestBody?.raw ?? []));
  return [...query, ...body];
}

/**
 * Returns what a request asks for, where one address serves many operations: `users.list`, or `mutation addUser`.
 * @param {Field[]} fields
 */
export function operationsOf(fields) {
  const operations = fields.flatMap(([name, value]) => {
    if (OPERATION_FIELDS.test(name)) return IDENTIFIER.test(value) ? [value] : [];
    const isDocument = /(^|\.)query$/.test(name) || (name === "" && /^\s*(query|mutation|subscription)\b/.test(value));
    return isDocument ? graphqlOperations(value) : [];
  });
  return [...new Set(operations)];
}

/**
 * Returns the fields of a form that Chrome has parsed. It gives a file's name in place of the file.
 * @param {Record<string, (string | ArrayBuffer)[]>} formData
 * @returns {Field[]}
 */
function formFields(formData) {
  /** @type {Field[]} */
  const fields = Object.entries(formData).flatMap(([name, values]) =>
    values.map((value) => /** @type {Field} */ ([name, typeof value === "string" ? value : decode(value)])),
  );
  // jQuery labels any text as a form, and Chrome then splits JSON at its equals signs.
  const isMislabelled = fields.some(([name]) => /^\s*[{<]|"/.test(name));
  return isMislabelled ? textFields(fields.map((field) => field.join("=")).join("&")) : fields;
}

/**
 * Returns the fields of a body in multipart, JSON or URL encoding. Any other is one field with an empty name.
 * @param {string} body
 * @returns {Field[]}
 */
function textFields(body) {
  const parts = body.startsWith("--") ? [...body.matchAll(MULTIPART_FIELD)] : [];
  if (parts.length) return parts.map(([, name, file, value]) => [name, file || value || ""]);
  try {
    if (/^\s*[[{]/.test(body)) return flattened(JSON.parse(body, asWritten), "");
  } catch {
    // It is no JSON after all.
  }
  if (/^[\w%.[\]+-]+=/.test(body)) return [...new URLSearchParams(body)];
  return body ? [["", body]] : [];
}

/**
 * Keeps a JSON number as it was written, since a long id would be rounded.
 * @param {string} _key
 * @param {unknown} value
 * @param {{ source?: string }} [context]
 */
function asWritten(_key, value, context) {
  return typeof value === "number" ? (context?.source ?? value) : value;
}

/**
 * Returns the leaves of a JSON value under dotted names, such as `user.tags.0`.
 * @param {unknown} value
 * @param {string} path
 * @returns {Field[]}
 */
function flattened(value, path) {
  if (typeof value !== "object" || value === null) return [[path, `${value}`]];
  return Object.entries(value).flatMap(([key, inner]) => flattened(inner, path ? `${path}.${key}` : key));
}

/**
 * Returns the type and name of each operation in a GraphQL document.
 * @param {string} document
 */
function graphqlOperations(document) {
  const operations = [];
  let [depth, heading] = [0, ""];
  for (const [token] of document.replace(GRAPHQL_TEXT, "").matchAll(/[{}()]|[^{}()]+/g)) {
    if (token === "{" && depth === 0) {
      const [, type, name] = /^\s*(query|mutation|subscription)\b\s*(\w*)/.exec(heading.trim() || "query") ?? [];
      if (type) operations.push(`${type} ${name}`.trim());
      heading = "";
    }
    if (token === "{" || token === "(") depth++;
    else if (token === "}" || token === ")") depth--;
    else if (depth === 0) heading += token;
  }
  return operations;
}

/**
 * Returns the beginning of a raw body as text. Files in it are not read.
 * @param {chrome.webRequest.UploadData[]} parts
 */
function textOf(parts) {
  return parts.map(({ bytes }) => (bytes ? decode(bytes) : "")).join("");
}

/**
 * Decodes the beginning of some bytes as UTF-8.
 * @param {ArrayBuffer} bytes
 */
function decode(bytes) {
  return new TextDecoder().decode(bytes.slice(0, MAX_BODY_BYTES));
}
