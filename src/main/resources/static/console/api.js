// Calls the server. Paths are relative, so that a proxy may serve it all under a prefix.
/** @import { Job, Problem, Progress } from "./types.js" */

/**
 * @typedef {object} Call
 * @property {string} path
 * @property {Record<string, unknown>} body
 * @property {Map<string, File>} files by argument
 */

const KEY = "clserve.key";
const POLL_MILLIS = 300;

/** A refusal, by the server or by the console itself. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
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
  sessionStorage.setItem(KEY, key.trim());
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
  const reply = await fetch(path, { ...options, headers }).catch((failure) => {
    const hint = options.body instanceof FormData ? ", or a file changed since it was chosen" : "";
    throw new Refusal({
      code: "no-answer",
      detail: `The server cannot be reached${hint} (${failure.message}).`,
    });
  });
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
export function post({ path, body, files }, headers = {}) {
  const json = JSON.stringify(body);
  const form = new FormData();
  form.append("request", json);
  for (const [name, file] of files) {
    form.append(`arg.${name}`, file);
  }
  return send(path, { method: "POST", headers, body: files.size ? form : json });
}

/**
 * Runs a call as a job, so that it shows its progress and stopping it frees the device.
 *
 * @param {Call} call
 * @param {string} accept
 * @param {AbortSignal} stop
 * @param {(progress: Progress) => void} onProgress
 */
export async function runJob(call, accept, stop, onProgress) {
  stop.throwIfAborted();
  // Not abortable: without the job's id, nothing could cancel it.
  /** @type {Job} */
  let job = await (await post(call, { Prefer: "respond-async" })).json();
  const path = `v1/jobs/${job.id}`;
  // If this fails, the job expires by itself.
  const remove = () => send(path, { method: "DELETE", keepalive: true }).catch(() => {});
  addEventListener("pagehide", remove);
  try {
    while (job.state === "queued" || job.state === "running") {
      job = await (await send(`${path}?waitMs=${POLL_MILLIS}`, { signal: stop })).json();
      onProgress(job.progress);
    }
    const result = await send(`${path}/result`, { headers: { Accept: accept }, signal: stop });
    return await result.arrayBuffer();
  } finally {
    removeEventListener("pagehide", remove);
    await remove();
  }
}
