// Runs a call as a job, so that it shows its progress, outlasts a network cut, and can be stopped.
/** @import { Call } from "./api.js" */
/** @import { Job, Progress, Sweep } from "./types.js" */
import { post, problemOf, Refusal, send, storedKey, unanswered } from "./api.js";

/**
 * @typedef {object} Watcher
 * @property {(progress: Progress) => void} onProgress
 * @property {(sweep: Sweep) => void} onPartial
 * @property {(isCut: boolean) => void} onConnection
 */

/** @typedef {{sweep: Sweep} | {tensors: ArrayBuffer}} Outcome */

const POLL_MILLIS = 300;
const RETRY_MILLIS = 1000;
const MAX_SUBMISSIONS = 4;
/** A connection that is silent for so long has been cut without a word. */
const SILENCE_MILLIS = 20_000;
const PASSING = /^(no-answer|http-50[234]|replica-unavailable|overloaded)$/;

function pause() {
  return new Promise((resume) => setTimeout(resume, RETRY_MILLIS));
}

/** @param {Job} job */
export function isActive({ state }) {
  return state === "queued" || state === "running";
}

/**
 * @param {string} id
 * @param {boolean} isPartial
 * @param {AbortSignal} signal
 * @returns {Promise<Outcome>}
 */
export async function outcomeOf(id, isPartial, signal, key = storedKey()) {
  const path = `v1/jobs/${id}/result${isPartial ? "?partial=true" : ""}`;
  const headers = { Accept: "application/x-safetensors, application/json;q=0.5" };
  const reply = await send(path, { headers, signal }, key);
  return reply.headers.get("Content-Type")?.includes("json")
    ? { sweep: await reply.json().catch(unanswered) }
    : { tensors: await reply.arrayBuffer().catch(unanswered) };
}

/**
 * Tries until the server answers.
 *
 * @template T
 * @param {() => Promise<T>} attempt
 * @param {(isCut: boolean) => void} onConnection
 * @param {AbortSignal} [stop]
 */
async function persist(attempt, onConnection, stop) {
  for (;;) {
    try {
      const answer = await attempt();
      onConnection(false);
      return answer;
    } catch (failure) {
      stop?.throwIfAborted();
      if (!PASSING.test(problemOf(failure).code)) {
        throw failure;
      }
      onConnection(true);
      await pause();
    }
  }
}

/**
 * Sends a call. If no answer comes, the job may exist all the same, and a repeat finds it. This is
 * not abortable: without the job's id, nothing could cancel it.
 *
 * @param {Call} call
 * @param {(isCut: boolean) => void} onConnection
 * @returns {Promise<Job>}
 */
async function submit(call, onConnection) {
  const headers = {
    Prefer: "respond-async",
    "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-"),
  };
  for (let tries = 1; ; tries++) {
    try {
      return await (await post(call, headers)).json().catch(unanswered);
    } catch (failure) {
      const { code, detail } = problemOf(failure);
      if (code !== "no-answer") {
        throw failure;
      }
      if (tries === MAX_SUBMISSIONS) {
        const advice = "If the request did arrive, you can stop it under Jobs and buffers.";
        throw new Refusal({ code, detail: `${detail} ${advice}` });
      }
      onConnection(true);
      await pause();
    }
  }
}

/**
 * Gives null for a job that was cancelled elsewhere. After `stop`, it fails once the server has
 * cancelled the job.
 *
 * @param {Call} call
 * @param {AbortSignal} stop
 * @param {Watcher} watcher
 */
export async function runJob(call, stop, { onProgress, onPartial, onConnection }) {
  stop.throwIfAborted();
  // The job belongs to this key, whatever is typed meanwhile.
  const key = storedKey();
  let job = await submit(call, onConnection);
  const { id } = job;
  const poll = async () => {
    const signal = AbortSignal.any([stop, AbortSignal.timeout(SILENCE_MILLIS)]);
    const reply = await send(`v1/jobs/${id}?waitMs=${POLL_MILLIS}`, { signal }, key);
    return reply.json().catch(unanswered);
  };
  const cancel = () => {
    const signal = AbortSignal.timeout(SILENCE_MILLIS);
    return send(`v1/jobs/${id}`, { method: "DELETE", keepalive: true, signal }, key);
  };
  // A refusal means that the job is gone already.
  const remove = () => persist(cancel, onConnection).catch(() => {});
  addEventListener("pagehide", remove);
  try {
    let drawn = 0;
    while (isActive(job)) {
      job = await persist(poll, onConnection, stop);
      if (job.kind === "sweep" && job.progress.done > drawn && job.state !== "succeeded") {
        // If this fails, the next poll asks again.
        const partial = await outcomeOf(id, true, stop, key).catch(() => ({}));
        if ("sweep" in partial) {
          drawn = job.progress.done;
          onPartial(partial.sweep);
        }
      }
      onProgress(job.progress);
    }
    return job.state === "cancelled"
      ? null
      : await persist(() => outcomeOf(id, false, stop, key), onConnection, stop);
  } finally {
    const removal = remove().then(() => removeEventListener("pagehide", remove));
    if (stop.aborted) {
      await removal;
    }
  }
}
