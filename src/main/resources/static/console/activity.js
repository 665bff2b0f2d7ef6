// The view of the caller's jobs and resident buffers.
/** @import { Job, ResidentBuffer } from "./types.js" */
import { get, invalid, problemOf, send, unanswered } from "./api.js";
import { button, byId, element, warn } from "./dom.js";
import { isActive, outcomeOf } from "./jobs.js";
import { Listing } from "./listing.js";
import { Results } from "./results.js";
import { Runner, showOutcome } from "./runner.js";
import { readBuffer } from "./tensors.js";
import { duration, size } from "./units.js";

const MAX_SHOWN_BYTES = 256 << 20;
const TONES = new Map(Object.entries({ succeeded: "ok", failed: "error", cancelled: "note" }));

/** @param {string} time */
function clock(time) {
  return new Date(time).toLocaleTimeString();
}

/** @param {Job} job */
function factsOf(job) {
  const { id, kind, progress, createdAt, endedAt } = job;
  const facts = [
    kind,
    isActive(job) && progress.total > 1 && `${progress.done} of ${progress.total}`,
    `sent at ${clock(createdAt)}`,
    endedAt && `ended ${duration(1e3 * (Date.parse(endedAt) - Date.parse(createdAt)))} later`,
    !job.stored && "in memory only",
    job.label && id,
  ];
  return facts.filter(Boolean).join(", ");
}

/**
 * @param {string} id
 * @param {(Node | string)[]} about
 * @param {Record<string, [string, () => unknown] | false>} actions each one's label and effect
 */
function rowOf(id, about, actions) {
  const buttons = Object.entries(actions).flatMap(([name, action]) =>
    action
      ? Object.assign(button(...action), { id: `${name}-${id}`, ariaLabel: `${action[0]}: ${id}` })
      : [],
  );
  return element("li", { id: `row-${id}` }, element("div", {}, ...about), ...buttons);
}

export class Activity {
  #results = new Results("job-");
  #runner = new Runner(this.#results);
  #jobs = new Listing(
    "jobs",
    "There are no jobs. The console's own are here while they run.",
    async () =>
      (await get("v1/jobs")).jobs.toReversed().map((/** @type {Job} */ job) => this.#job(job)),
  );
  #buffers = new Listing("buffers", "There are no resident buffers.", async () =>
    (await get("v1/buffers")).buffers.map((/** @type {ResidentBuffer} */ each) =>
      this.#buffer(each),
    ),
  );

  constructor() {
    this.#results.showNote("Choose a job's result, or a buffer's contents.");
  }

  show() {
    return Promise.all([this.#jobs.refresh(), this.#buffers.refresh()]);
  }

  /** @param {Job} job */
  #job(job) {
    const { id, kind, state, label, error, stopRequested } = job;
    const path = `v1/jobs/${id}`;
    const shown = stopRequested && isActive(job) ? "stopping" : (error?.code ?? state);
    const about = [
      element("b", {}, label || id),
      " ",
      element("i", { className: TONES.get(state) ?? "" }, shown),
      element("small", {}, factsOf(job)),
    ];
    // One launch has no round or variant to end after, so it is cancelled.
    const cancels = kind === "execution" || stopRequested;
    const stop = () =>
      cancels ? this.#change(path, "DELETE") : this.#change(`${path}/stop`, "POST");
    const hasResult =
      state === "succeeded" || state === "failed" || (kind === "sweep" && job.progress.done > 0);
    const remove = () =>
      (state !== "succeeded" || confirm(`Delete ${label || id} with its result?`)) &&
      this.#change(path, "DELETE");
    return rowOf(id, about, {
      result: hasResult && ["Result", () => this.#showJob(job)],
      stop: isActive(job) && [stopRequested ? "Stop now" : "Stop", stop],
      delete: !isActive(job) && ["Delete", remove],
    });
  }

  /** @param {ResidentBuffer} buffer */
  #buffer(buffer) {
    const { id, device, bytes, dtype, shape, expiresAt } = buffer;
    const type = dtype ? `${dtype} [${shape?.join(", ") ?? ""}]` : "untyped";
    const facts = `${type}, ${size(bytes)}, on ${device}, expires at ${clock(expiresAt)}`;
    const remove = () =>
      confirm(`Delete ${id} with its contents?`) && this.#change(`v1/buffers/${id}`, "DELETE");
    return rowOf(id, [element("b", {}, id), element("small", {}, facts)], {
      contents: ["Contents", () => this.#showBuffer(buffer)],
      delete: ["Delete", remove],
    });
  }

  /**
   * @param {string} path
   * @param {string} method
   */
  async #change(path, method) {
    await send(path, { method }).catch((failure) => warn(problemOf(failure).detail));
    await this.show();
  }

  /** @param {Job} job */
  #showJob(job) {
    const { id, kind, state, label, error, progress } = job;
    const isPartial = kind === "sweep" && state !== "succeeded" && progress.done > 0;
    return this.#fetch(label || id, async (signal) => {
      const outcome = await outcomeOf(id, isPartial, signal);
      if (!isPartial || !("sweep" in outcome)) {
        showOutcome(this.#results, outcome);
      } else if (error) {
        this.#results.showProblem(error, {}, outcome.sweep);
      } else {
        this.#results.showSweep(outcome.sweep, isActive(job) ? "So far:" : "Stopped.");
      }
    });
  }

  /** @param {ResidentBuffer} buffer */
  #showBuffer(buffer) {
    const { id, bytes, device } = buffer;
    return this.#fetch("Contents", async (signal) => {
      if (bytes > MAX_SHOWN_BYTES) {
        throw invalid(`The page shows up to ${size(MAX_SHOWN_BYTES)}. Read it with a client.`);
      }
      const headers = { Accept: "application/octet-stream" };
      const reply = await send(`v1/buffers/${id}/data`, { headers, signal });
      const tensor = readBuffer(buffer, await reply.arrayBuffer().catch(unanswered));
      this.#results.showTensor(`Read ${size(bytes)} from ${device}.`, tensor);
    });
  }

  /**
   * @param {string} title
   * @param {(signal: AbortSignal) => Promise<void>} work
   */
  async #fetch(title, work) {
    const turn = this.#runner.takeTurn();
    const heading = byId("job-title", HTMLElement);
    heading.textContent = title;
    heading.scrollIntoView({ block: "nearest" });
    this.#results.showBusy("Fetching…", () => {
      this.#runner.takeTurn();
      this.#results.showNote("Stopped.");
    });
    await work(turn).catch(
      (failure) => turn.aborted || this.#results.showProblem(problemOf(failure)),
    );
  }
}
