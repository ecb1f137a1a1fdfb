// One request to the service. Pages use api.js, which ties their requests to the caller.

/** Where the service is, which behind a proxy need not be "/". */
export const root = new URL("../", import.meta.url).pathname;

/** How long the service may take over an answer that costs it little. */
export const answerLimit = 20_000;

/** An answer that is not a success. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   * @param {number} [code] the API's, which tells more cases apart
   */
  constructor(status, message, code) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/**
 * @param {string} path from the root
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(root + path, options);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Refusal(
    response.status,
    body.message ?? `the service is not answering as it should (status ${response.status})`,
    body.code,
  );
}

/**
 * The options of a request that changes something.
 * @param {string} method
 * @param {object} body
 * @returns {RequestInit}
 */
export const withBody = (method, body) => ({
  method,
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
  signal: AbortSignal.timeout(answerLimit),
});

/**
 * Says what went wrong, as a sentence.
 * @param {unknown} error
 */
export function messageOf(error) {
  if (error instanceof TypeError) return "The service cannot be reached.";
  if (error instanceof DOMException && error.name === "TimeoutError") return "The service does not answer.";
  const message = error instanceof Error ? error.message : String(error);
  return `${message.charAt(0).toUpperCase()}${message.slice(1)}${/[.?]$/.test(message) ? "" : "."}`;
}
