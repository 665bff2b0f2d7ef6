// What happens when the user edits, opens an example or starts an action.
/** @import { Draft } from "./drafts.js" */
/** @import { Example } from "./examples.js" */
/** @import { Action } from "./requests.js" */
/** @import { Diagnostic, Finding } from "./types.js" */
import { problemOf, runJob } from "./api.js";
import { Builder } from "./builder.js";
import { DevicePanel } from "./devices.js";
import { byId } from "./dom.js";
import { discardDraft, fieldsOf, loadDraft, saveDraft } from "./drafts.js";
import { Editor } from "./editor.js";
import { loadExample, shrunk } from "./examples.js";
import { Form } from "./form.js";
import { actionCall, buildCall } from "./requests.js";
import { Results } from "./results.js";
import { asCurl, asPython, offer } from "./snippets.js";
import { readResult } from "./tensors.js";
import { invalid } from "./values.js";

const TYPING_PAUSE_MILLIS = 700;
const SHRUNK = "The simulator is slow, so it ran a smaller version of this example.";
const BUSY = {
  run: "Running…",
  check: "Checking on the simulator, which needs small sizes…",
  sweep: "Sweeping…",
};

export class Workbench {
  #devices = new DevicePanel(() => this.#buildSoon());
  #results = new Results();
  #builder = new Builder();
  #form = new Form((filesChanged) => this.#edited(filesChanged));
  #editor = new Editor((source) => {
    this.#draft.fields.source = source;
    this.#findings = [];
    this.#edited(false);
  });
  #reset = byId("reset", HTMLButtonElement);
  /** @type {Example | null} */
  #example = null;
  /** @type {Draft} */
  #draft = { fields: fieldsOf({}), files: new Map() };
  #isChanged = false;
  /** @type {Diagnostic[]} */
  #findings = [];
  /** @type {Action} */
  #lastAction = "run";
  #running = new AbortController();
  #typing = 0;

  /** Takes up the work, at the start and with a new key. */
  connect() {
    return this.#devices.refresh();
  }

  /**
   * Opens an example and runs it, or else the user's version of it, which may not be fit to run.
   *
   * @param {Example} example
   */
  async open(example) {
    const turn = this.#takeTurn();
    this.#results.showBusy("Opening…", () => {});
    try {
      const saved = await loadDraft(example.title);
      const draft = saved ?? (await loadExample(example));
      if (turn.aborted) {
        return;
      }
      this.#example = example;
      this.#draft = draft;
      this.#findings = [];
      this.#lastAction = "run";
      this.#setChanged(saved !== null);
      byId("title", HTMLElement).textContent = example.source ?? example.title;
      byId("about", HTMLElement).textContent = example.about;
      this.#editor.load(draft.fields.source);
      this.#form.load(draft);
      this.#results.clear(example.view);
      await (saved ? this.#build() : this.perform("run"));
    } catch (failure) {
      this.#fail(failure, turn);
    }
  }

  /** Opens the present example again, as it is saved or as it came. */
  async reopen(discardsChanges = false) {
    if (this.#example) {
      if (discardsChanges) {
        await discardDraft(this.#example.title);
      }
      await this.open(this.#example);
    }
  }

  /** @param {Action} action */
  async perform(action) {
    const turn = this.#takeTurn();
    this.#lastAction = action;
    this.#form.blame(undefined);
    this.#results.showBusy(BUSY[action], () => {
      this.#running.abort();
      this.#results.showNote("Stopped.");
    });
    const { source } = this.#draft.fields;
    const notes = this.#small(action) ? [SHRUNK] : [];
    try {
      const call = await this.#call(action);
      const accept = action === "sweep" ? "application/json" : "application/x-safetensors";
      const file = await runJob(call, accept, turn, (done) => this.#results.showProgress(done));
      turn.throwIfAborted();
      if (action === "sweep") {
        this.#results.showSweep(JSON.parse(new TextDecoder().decode(file)));
        return;
      }
      const { answer, tensors } = readResult(file);
      this.#markFindings(source, answer.findings);
      answer.warnings.push(...notes);
      this.#results.showAnswer(answer, tensors);
    } catch (failure) {
      this.#markFindings(source, problemOf(failure).findings);
      this.#fail(failure, turn);
    }
  }

  /**
   * @param {string} checked the source that they are about, which may have been edited since
   * @param {Finding[] | undefined} findings
   */
  #markFindings(checked, findings) {
    if (findings && checked === this.#draft.fields.source) {
      this.#findings = findings.map(({ kind, file, line, message }) => ({
        file,
        line,
        severity: "error",
        message: `${kind}: ${message}`,
      }));
      this.#buildSoon(0);
    }
  }

  /** @param {"curl" | "Python"} language */
  async copy(language) {
    try {
      const call = await this.#call(this.#lastAction);
      const code = language === "curl" ? asCurl(call) : asPython(call, this.#draft.fields.source);
      await offer(`This ${this.#lastAction}, as ${language}`, code);
    } catch (failure) {
      this.#results.showProblem(problemOf(failure));
    }
  }

  /** Stops what is running: only the newest action may show its outcome. */
  #takeTurn() {
    this.#running.abort();
    this.#running = new AbortController();
    return this.#running.signal;
  }

  /**
   * @param {unknown} failure
   * @param {AbortSignal} turn
   */
  #fail(failure, turn) {
    if (!turn.aborted) {
      const problem = problemOf(failure);
      this.#results.showProblem(problem);
      this.#form.blame(problem.argument);
      byId("key", HTMLElement).ariaInvalid = String(problem.code === "unauthorized");
    }
  }

  /** @param {Action} action */
  async #call(action) {
    await this.#build();
    const kernel = this.#form.kernel;
    if (kernel === undefined) {
      throw invalid("The source has no function that is marked 'kernel'.");
    }
    return actionCall(action, this.#small(action) ?? this.#draft, kernel, this.#devices.chosen);
  }

  /** @param {Action} action */
  #small(action) {
    return action === "check" ? shrunk(this.#example, this.#draft) : null;
  }

  /** Builds the source as it is now, and shows its signatures and diagnostics. */
  async #build() {
    clearTimeout(this.#typing);
    const building = this.#builder.build(buildCall(this.#draft.fields, this.#devices.chosen));
    const draft = this.#draft;
    const isCurrent = () => draft === this.#draft && !this.#builder.isOvertaken(building);
    try {
      const { kernels, diagnostics } = await building;
      if (isCurrent()) {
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
    this.#typing = setTimeout(() => this.#build().catch(() => {}), millis);
  }

  /** @param {boolean} filesChanged */
  #edited(filesChanged) {
    if (!this.#example) {
      return;
    }
    saveDraft(this.#example.title, this.#draft, filesChanged || !this.#isChanged).catch((failure) =>
      this.#results.showProblem({
        code: "not-saved",
        detail: `The browser cannot keep this work for a reload: ${failure.message}`,
      }),
    );
    this.#setChanged(true);
    this.#buildSoon();
  }

  /** @param {boolean} isChanged */
  #setChanged(isChanged) {
    this.#isChanged = isChanged;
    this.#reset.hidden = !isChanged;
  }
}
