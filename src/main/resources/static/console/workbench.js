// What happens when the user edits, opens an example or starts an action.
/** @import { Example } from "./examples.js" */
/** @import { Action, Setup } from "./requests.js" */
/** @import { Plan } from "./runner.js" */
/** @import { Language } from "./snippets.js" */
/** @import { Diagnostic, Finding, Problem, Trial } from "./types.js" */
import { invalid, problemOf } from "./api.js";
import { Builder } from "./builder.js";
import { withDefines } from "./defines.js";
import { DevicePanel } from "./devices.js";
import { byId, warn } from "./dom.js";
import { discardDraft, fieldsOf, loadDraft, OpenDraft, PIPELINE } from "./drafts.js";
import { Editor } from "./editor.js";
import { loadExample, servedAt, shrunk } from "./examples.js";
import { Form } from "./form.js";
import { sizeHints } from "./hints.js";
import { actionCall, borrowedDefines, buildCall, executionOf } from "./requests.js";
import { Results } from "./results.js";
import { Runner } from "./runner.js";
import { offer } from "./snippets.js";
import { parseExpressions } from "./values.js";
import { changesFor } from "./winner.js";
import { BORROWING_WORDS, LAUNCH_WORDS, PIPELINE_WORDS, reword } from "./wording.js";

const TYPING_PAUSE_MILLIS = 700;
/** How many of a sweep's values to try, where the source does not build with the first. */
const MAX_BUILDS = 6;
const READY = "Run, or press Ctrl+Enter.";
const BUSY = {
  run: "Running…",
  check: "Checking on the simulator, which needs small sizes…",
  sweep: "Sweeping…",
};

export class Workbench {
  devices = new DevicePanel(() => this.#changed());
  #results = new Results("");
  #runner = new Runner(this.#results);
  #builder = new Builder();
  #form = new Form();
  #editor = new Editor((source) => this.#example && this.#draft.edit({ source }));
  #reset = byId("reset", HTMLButtonElement);
  /** @type {Example | null} */
  #example = null;
  #draft = new OpenDraft("", { fields: fieldsOf({}), files: new Map() }, () => {});
  /** Counts changes, so that a late answer marks nothing that was changed meanwhile. */
  #revision = 0;
  /** @type {Diagnostic[]} */
  #findings = [];
  /** @type {Record<string, unknown>} The sweep's values with which the source last built. */
  #borrowed = {};
  /** @type {Action} */
  #lastAction = "run";
  /** @type {(() => unknown) | null} What failed for want of a key. */
  #refused = null;
  #typing = 0;

  /** Takes up the work with a new key. */
  resume() {
    return this.#refused ? this.#refused() : this.#buildSoon(0);
  }

  /** @param {Example} example */
  async open(example) {
    const turn = this.#runner.takeTurn();
    this.#refused = null;
    this.#results.showBusy("Opening…", () => {});
    try {
      const saved = await loadDraft(example.title);
      const draft = saved ?? (await loadExample(example));
      if (turn.aborted) {
        return;
      }
      this.#example = example;
      this.#draft.close();
      this.#draft = new OpenDraft(example.title, draft, (isOwn) => this.#edited(isOwn));
      this.#findings = [];
      this.#lastAction = "run";
      this.#reset.hidden = saved === null;
      byId("title", HTMLElement).textContent = example.source ?? example.title;
      byId("about", HTMLElement).textContent = example.about;
      this.#editor.load(draft.fields.source);
      this.#form.load(this.#draft);
      await this.#start(turn);
    } catch (failure) {
      this.#fail(failure, turn);
    }
  }

  /**
   * Runs an example as it came. The user's version may not be fit to run, and is only built.
   *
   * @param {AbortSignal} turn
   */
  async #start(turn) {
    this.#results.clear(READY, this.#example?.view);
    if (this.#reset.hidden) {
      await this.perform("run");
    } else {
      await this.#build(MAX_BUILDS).catch((failure) => this.#fail(failure, turn));
    }
    if (this.#refused) {
      this.#refused = () => this.#start(this.#runner.takeTurn());
    }
  }

  async discard() {
    if (this.#example) {
      byId("run", HTMLElement).focus();
      await discardDraft(this.#example.title);
      await this.open(this.#example);
    }
  }

  /** @param {Action} action */
  async perform(action) {
    this.#lastAction = action;
    this.#refused = null;
    this.#findings = [];
    this.#form.blame(undefined);
    let revision = this.#revision;
    const { answer, problem } = await this.#runner.run(BUSY[action], async () => {
      await this.#form.rows.attached;
      revision = this.#revision;
      return this.#plan(action);
    });
    this.#noteRefusal(problem, () => this.perform(action));
    if (revision === this.#revision && (answer || problem)) {
      this.#form.blame(problem);
      this.#markFindings((answer ?? problem)?.findings ?? []);
    }
  }

  /** @param {Language} language */
  async copy(language) {
    await this.#unlessFaulty(async () => {
      const { call } = await this.#plan(this.#lastAction);
      await offer(this.#lastAction, language, call, (file) => servedAt(this.#example, file));
    });
  }

  /** The present execution with its data, to make a function of. Nothing if it has a fault. */
  snapshot() {
    return this.#unlessFaulty(async () => {
      const made = await executionOf(this.#draft, await this.#setup());
      return { ...made, example: this.#example };
    });
  }

  /**
   * @template T
   * @param {() => Promise<T>} work
   */
  async #unlessFaulty(work) {
    try {
      await this.#form.rows.attached;
      return await work();
    } catch (failure) {
      // Showing it as the result would end what is running.
      if (this.#results.isBusy) {
        warn(reword(problemOf(failure).detail, this.#results.wording));
      } else {
        this.#fail(failure, this.#runner.takeTurn());
      }
      return undefined;
    }
  }

  /** @param {Finding[]} findings */
  #markFindings(findings) {
    this.#findings = findings.map(({ kind, file, line, message }) => ({
      file,
      line,
      severity: "error",
      message: `${kind}: ${message}`,
    }));
    if (findings.length) {
      this.#buildSoon(0);
    }
  }

  /**
   * @param {Problem | undefined} problem
   * @param {() => unknown} retry
   */
  #noteRefusal(problem, retry) {
    if (problem?.code === "unauthorized" || problem?.code === "forbidden") {
      this.#refused = retry;
    }
  }

  /**
   * @param {unknown} failure
   * @param {AbortSignal} turn
   */
  #fail(failure, turn) {
    if (!turn.aborted) {
      const problem = problemOf(failure);
      this.#results.showProblem(problem);
      this.#form.blame(problem);
      this.#noteRefusal(problem, () => this.#start(this.#runner.takeTurn()));
    }
  }

  /** @returns {Promise<Setup>} */
  async #setup() {
    this.#results.wording = this.#draft.fields.kernel === PIPELINE ? PIPELINE_WORDS : LAUNCH_WORDS;
    await this.#build(MAX_BUILDS);
    const { kernel, kernels } = this.#form;
    if (kernel === undefined) {
      throw invalid("The source has no function that is marked 'kernel'.");
    }
    return { kernel, kernels, device: this.devices.chosen, borrowed: this.#borrowed };
  }

  /**
   * @param {Action} action
   * @returns {Promise<Plan>}
   */
  async #plan(action) {
    const setup = await this.#setup();
    const { kernel } = setup;
    const { source, global } = this.#draft.fields;
    const whole = await actionCall(action, this.#draft, setup);
    const small = action === "check" ? shrunk(this.#example, this.#draft, whole.data) : null;
    const { call, data } = small ? await actionCall(action, small.draft, setup) : whole;
    const borrowed = withDefines("", setup.borrowed);
    if (borrowed) {
      this.#results.wording = [...BORROWING_WORDS, ...this.#results.wording];
    }
    const notes = [
      small &&
        `The simulator is slow, so it got a smaller version of this example: ${small.changes}.`,
      borrowed &&
        action !== "sweep" &&
        `This used ${borrowed}, from the sweep's values. Build options can set others.`,
    ].flatMap((note) => note || []);
    const guesses = kernel && action !== "check";
    const warnings = guesses ? sizeHints(source, kernel.name, parseExpressions(global), data) : [];
    const label = `Console: ${this.#example?.title}`;
    return { call, label, remarks: { notes, warnings }, apply: (best) => this.#apply(best) };
  }

  /** @param {Trial} best */
  #apply(best) {
    if (best.variant.device !== undefined && best.device) {
      this.devices.chosen = best.device;
    }
    this.#draft.edit(changesFor(best, this.#draft.fields, this.#form.kernel ?? null));
  }

  /**
   * Builds the source as it is now, and shows its signatures and diagnostics.
   *
   * @param {number} tries
   */
  async #build(tries) {
    clearTimeout(this.#typing);
    const last = JSON.stringify(this.#borrowed);
    const choices = borrowedDefines(this.#draft.fields)
      .sort((a, b) => Number(JSON.stringify(b) === last) - Number(JSON.stringify(a) === last))
      .slice(0, tries);
    for (const borrowed of choices) {
      try {
        return await this.#buildWith(borrowed);
      } catch (failure) {
        if (borrowed === choices.at(-1) || problemOf(failure).code !== "build-failed") {
          throw failure;
        }
      }
    }
  }

  /** @param {Record<string, unknown>} borrowed */
  async #buildWith(borrowed) {
    const draft = this.#draft;
    const building = this.#builder.build(buildCall(draft.fields, this.devices.chosen, borrowed));
    const isCurrent = () => draft === this.#draft && !this.#builder.isOvertaken(building);
    try {
      const { kernels, diagnostics } = await building;
      if (isCurrent()) {
        this.#borrowed = borrowed;
        this.#form.setKernels(kernels);
        this.#editor.mark([...this.#findings, ...diagnostics]);
      }
    } catch (failure) {
      if (isCurrent()) {
        this.#editor.mark(problemOf(failure).diagnostics ?? []);
      }
      throw failure;
    }
  }

  #buildSoon(millis = TYPING_PAUSE_MILLIS) {
    clearTimeout(this.#typing);
    // Half-typed text fails all the time. Its diagnostics show now, and the rest with the next run.
    this.#typing = setTimeout(() => this.#build(1).catch(() => {}), millis);
  }

  /** @param {boolean} isOwn whether it was in this tab */
  #edited(isOwn) {
    if (!isOwn) {
      this.#editor.follow(this.#draft.fields.source);
    }
    this.#reset.hidden = false;
    this.#form.refresh();
    this.#changed();
  }

  #changed() {
    this.#revision++;
    this.#findings = [];
    this.#results.outdate();
    this.#form.blame(undefined);
    this.#buildSoon();
  }
}
