// Runs one call at a time, and shows in a result pane how it goes.
/** @import { Call } from "./api.js" */
/** @import { Outcome } from "./jobs.js" */
/** @import { Remarks, Results } from "./results.js" */
/** @import { Answer, Problem, Sweep, Trial } from "./types.js" */
import { problemOf } from "./api.js";
import { staleCopies } from "./files.js";
import { runJob } from "./jobs.js";
import { readResult } from "./tensors.js";

/**
 * @typedef {object} Plan
 * @property {Call} call
 * @property {string} label its name in the list of jobs
 * @property {Remarks} [remarks]
 * @property {(best: Trial) => void} [apply] puts a sweep's winner into the form
 */

/**
 * @param {AbortSignal} signal
 * @returns {Promise<never>}
 */
function abortOf(signal) {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

/**
 * @param {Results} results
 * @param {Outcome} outcome
 * @param {Remarks} [remarks]
 * @returns {Answer | undefined}
 */
export function showOutcome(results, outcome, remarks = {}) {
  if ("sweep" in outcome) {
    results.showSweep(outcome.sweep, outcome.sweep.stopped ? "Stopped." : "", remarks);
    return undefined;
  }
  const { answer, tensors } = readResult(outcome.tensors);
  results.showAnswer(answer, tensors, remarks);
  return answer;
}

export class Runner {
  #results;
  #running = new AbortController();

  /** @param {Results} results */
  constructor(results) {
    this.#results = results;
  }

  /** Stops what is running: only the newest action may show its outcome. */
  takeTurn() {
    this.#running.abort();
    this.#running = new AbortController();
    return this.#running.signal;
  }

  /**
   * @param {string} activity
   * @param {() => Promise<Plan>} prepare
   * @returns {Promise<{answer?: Answer, problem?: Problem}>} neither, if it was stopped
   */
  async run(activity, prepare) {
    const results = this.#results;
    const turn = this.takeTurn();
    const stopping = new AbortController();
    const signal = AbortSignal.any([turn, stopping.signal]);
    results.showBusy(activity, () => {
      stopping.abort();
      results.showBusy("Stopping…", () => {});
    });
    /** @type {Remarks} */
    const remarks = {};
    /** @type {Plan | undefined} */
    let plan;
    /** @type {Sweep | undefined} */
    let sweep;
    const offerBest = () => sweep && plan?.apply && results.offerBest(sweep.best, plan.apply);
    try {
      plan = await Promise.race([prepare(), abortOf(signal)]);
      const { call, label } = plan;
      const stale = await staleCopies(call.files.values());
      Object.assign(remarks, plan.remarks, {
        warnings: stale.concat(plan.remarks?.warnings ?? []),
      });
      const outcome = await runJob({ ...call, body: { label, ...call.body } }, signal, {
        onProgress: (progress) => signal.aborted || results.showProgress(progress),
        onConnection: (isCut) => turn.aborted || results.showConnection(isCut),
        onPartial: (partial) => {
          if (!signal.aborted) {
            sweep = partial;
            results.showPartial(partial);
            offerBest();
          }
        },
      });
      turn.throwIfAborted();
      if (outcome) {
        sweep = "sweep" in outcome ? outcome.sweep : undefined;
        const answer = showOutcome(results, outcome, remarks);
        offerBest();
        return { answer };
      }
    } catch (failure) {
      if (turn.aborted) {
        return {};
      }
      if (!signal.aborted) {
        const problem = problemOf(failure);
        results.showProblem(problem, remarks, sweep);
        offerBest();
        return { problem };
      }
    }
    if (sweep) {
      results.showSweep(sweep, "Stopped.", remarks);
      offerBest();
    } else {
      results.showNote("Stopped.");
    }
    return {};
  }
}
