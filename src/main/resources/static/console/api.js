// Calls the server. Paths are relative, so that a proxy may serve it all under a prefix.
/** @import { Problem } from "./types.js" */

/**
 * @typedef {object} Call
 * @property {string} path
 * @property {"PUT"} [method] unless it is POST
 * @property {Record<string, unknown>} body
 * @property {Map<string, File>} files by argument
 */

const KEY = "clserve.key";

/** A refusal, by the server or by the console itself. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/**
 * The console's own refusal of what was typed.
 *
 * @param {string} detail
 * @param {{field?: string, argument?: string}} [place] the control at fault
 */
export function invalid(detail, place) {
  return new Refusal({ code: "invalid-input", detail, ...place });
}

/**
 * Gives what `read` returns. If that refuses, the refusal names this control.
 *
 * @template T
 * @param {{field?: string, argument?: string}} place
 * @param {() => T} read
 */
export function reading(place, read) {
  try {
    return read();
  } catch (failure) {
    throw failure instanceof Refusal ? new Refusal({ ...place, ...failure.problem }) : failure;
  }
}

/**
 * The same for text that may be half typed: a refusal gives undefined.
 *
 * @template T
 * @param {() => T} read
 */
export function unlessRefused(read) {
  try {
    return read();
  } catch (failure) {
    if (failure instanceof Refusal) {
      return undefined;
    }
    throw failure;
  }
}

/**
 * @param {unknown} failure
 * @returns {Problem}
 */
export function problemOf(failure) {
  return failure instanceof Refusal
    ? failure.problem
    : { code: "console-error", detail: String(failure) };
}

export function storedKey() {
  return sessionStorage.getItem(KEY) ?? "";
}

/** @param {string} key kept until the tab closes */
export function storeKey(key) {
  sessionStorage.setItem(KEY, key.trim().replace(/^Bearer\s+/i, ""));
}

/**
 * @param {Error} failure
 * @returns {never}
 */
export function unanswered({ message }) {
  throw new Refusal({ code: "no-answer", detail: `The server cannot be reached (${message}).` });
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @param {string} [key]
 */
export async function send(path, options = {}, key = storedKey()) {
  const headers = new Headers(options.headers);
  if (/[^!-~]/.test(key)) {
    throw new Refusal({ code: "unauthorized", detail: "A key is ASCII, with no spaces." });
  }
  if (key) {
    headers.set("Authorization", `Bearer ${key}`);
  }
  const reply = await fetch(path, { ...options, headers }).catch(unanswered);
  if (!reply.ok) {
    throw new Refusal(
      reply.headers.get("Content-Type")?.includes("problem+json")
        ? await reply.json()
        : { code: `http-${reply.status}`, detail: (await reply.text()).slice(0, 500) },
    );
  }
  return reply;
}

/**
 * @param {Call} call
 * @param {Record<string, string>} [headers]
 */
export function post({ path, method, body, files }, headers = {}) {
  const json = JSON.stringify(body);
  const form = new FormData();
  form.append("request", json);
  for (const [name, file] of files) {
    form.append(`arg.${name}`, file);
  }
  return send(path, { method: method ?? "POST", headers, body: files.size ? form : json });
}

/** @param {string} path */
export async function get(path) {
  return (await send(path)).json();
}
