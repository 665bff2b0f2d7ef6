// A result pane: its status line, and what an action gave.
/** @import { Tensor } from "./tensors.js" */
/** @import { Answer, Finding, Problem, Progress, Sweep, Trial } from "./types.js" */
import { byId, element } from "./dom.js";
import { outputOf } from "./outputs.js";
import { chartOf, nameOf, summaryOf } from "./sweep.js";
import { timingOf } from "./timing.js";
import { count, duration } from "./units.js";
import { API_WORDS, reword } from "./wording.js";

/**
 * @typedef {object} Remarks the console's own, beside the server's answer
 * @property {string[]} [notes] on what was run
 * @property {string[]} [warnings] reasons to doubt the result
 */

const CUT = "The server cannot be reached. Trying again…";

/**
 * @param {string} title
 * @param {string | undefined} text
 */
function textBlock(title, text) {
  if (!text) {
    return [];
  }
  const heading = element("header", {}, element("h3", {}, title));
  return [element("article", {}, heading, element("pre", { tabIndex: 0 }, text))];
}

/** @param {Remarks} remarks */
function notices({ warnings = [], notes = [] }) {
  return [
    ...warnings.map((text) => element("p", { className: "notice" }, text)),
    ...notes.map((text) => element("p", { className: "notice note" }, text)),
  ];
}

/** @param {Finding[]} findings */
function faults(findings = []) {
  return findings.map(({ kind, file, line, message }) => {
    const place = line ? `, ${file === "source" ? "" : `${file} `}line ${line}` : "";
    const title = element("b", {}, `${kind}${place}: `);
    return element("p", { className: "notice error" }, title, message);
  });
}

export class Results {
  wording = API_WORDS;
  #prefix;
  #pane = element("div", { className: "result" });
  #status = element("output");
  #progress = element("progress", { ariaLabel: "Progress", hidden: true });
  #stop = element("button", { type: "button", hidden: true }, "Stop");
  #apply = element("button", { type: "button", hidden: true }, "Apply the best");
  /** @type {Element | null} Where the focus was when the action began. */
  #opener = null;
  /** @type {Map<string, string>} */
  #chosenViews = new Map();
  /** @type {string | undefined} */
  #defaultView;
  #activity = "";
  #isFault = false;

  /** @param {string} prefix of its card's id, and so of all ids in it */
  constructor(prefix) {
    this.#prefix = prefix;
    const line = {
      status: this.#status,
      progress: this.#progress,
      apply: this.#apply,
      stop: this.#stop,
    };
    for (const [name, part] of Object.entries({ ...line, result: this.#pane })) {
      part.id = prefix + name;
    }
    const bar = element("div", { className: "status" }, ...Object.values(line));
    byId(`${prefix}outcome`, HTMLElement).append(bar, this.#pane);
  }

  get isBusy() {
    return !this.#stop.hidden;
  }

  /**
   * @param {string} text
   * @param {string} [view] how to show outputs from now on
   */
  clear(text, view) {
    this.#chosenViews.clear();
    this.#defaultView = view;
    this.showNote(text);
  }

  /**
   * @param {string} text
   * @param {() => void} stop
   */
  showBusy(text, stop) {
    if (document.activeElement !== this.#stop) {
      this.#opener = document.activeElement;
      this.#apply.hidden = true;
    }
    this.#activity = text;
    this.#isFault = false;
    this.#setStatus("busy", text);
    this.#progress.removeAttribute("value");
    this.#stop.onclick = stop;
  }

  /** @param {Progress} progress */
  showProgress({ done, total }) {
    if (total > 1) {
      this.#progress.max = total;
      this.#progress.value = done;
      this.#status.value = `${this.#activity} ${done} of ${total}`;
    }
  }

  /** @param {boolean} isCut */
  showConnection(isCut) {
    if (this.isBusy && isCut !== this.#status.value.endsWith(CUT)) {
      this.#status.value = isCut ? `${this.#activity} ${CUT}` : this.#activity;
    }
  }

  /** @param {string} text */
  showNote(text) {
    this.#show("idle", text, []);
  }

  /** Folds away a fault, whose cause the user may just have mended. */
  outdate() {
    if (this.#isFault) {
      const title = element("summary", {}, "What was wrong before this change");
      const old = element("details", {}, title, ...this.#pane.children);
      this.#show("idle", "Changed since the last try.", [old]);
    }
  }

  /**
   * @param {Problem} problem
   * @param {Remarks} [remarks]
   * @param {Sweep} [sweep] what it had found until then
   */
  showProblem({ code, detail, log, findings }, remarks = {}, sweep = undefined) {
    this.#show("error", code, [
      element("p", { className: "notice error" }, reword(detail, this.wording)),
      ...notices(remarks),
      ...faults(findings),
      ...textBlock("Build log", log),
      ...(sweep ? [chartOf(sweep, this.wording)] : []),
    ]);
    this.#isFault = code !== "unauthorized";
    byId("key", HTMLElement).ariaInvalid = String(code === "unauthorized");
  }

  /**
   * @param {Answer} answer
   * @param {Tensor[]} tensors
   * @param {Remarks} remarks
   */
  showAnswer(answer, tensors, { notes = [], warnings = [] }) {
    const { findings, timing } = answer;
    const kept = Object.entries(answer.outputs).flatMap(([name, { buffer }]) =>
      buffer ? `${name} stays on the device as ${buffer}.` : [],
    );
    const doubts = [...warnings, ...this.#reworded(answer.warnings)];
    const parts = [
      ...faults(findings),
      // A simulator's times say nothing about a device's.
      ...(findings ? [] : [timingOf(timing)]),
      ...notices({ warnings: doubts, notes: [...notes, ...kept] }),
      ...textBlock("printf", answer.stdout),
      ...tensors.map((tensor) => this.#output(tensor)),
    ];
    if (findings) {
      const tally = findings.length ? count(findings.length, "fault") : "nothing wrong";
      this.#show(findings.length ? "error" : "ok", `The check found ${tally}.`, parts);
    } else {
      const rounds = answer.rounds === undefined ? "" : ` ${count(answer.rounds, "round")}`;
      const doubted = doubts.length ? `, with ${count(doubts.length, "warning")}` : "";
      const end = answer.stopped ? " Then it was stopped." : "";
      const time = duration(timing.totalUs);
      this.#show("ok", `Ran${rounds} on ${answer.device} in ${time}${doubted}.${end}`, parts);
    }
  }

  /**
   * @param {string} text
   * @param {Tensor} tensor
   */
  showTensor(text, tensor) {
    this.#show("ok", text, [this.#output(tensor)]);
  }

  /**
   * @param {Sweep} sweep
   * @param {string} lead what the status says first
   * @param {Remarks} [remarks]
   */
  showSweep(sweep, lead, { notes, warnings = [] } = {}) {
    const doubts = [...warnings, ...this.#reworded(sweep.warnings)];
    const parts = [...notices({ notes, warnings: doubts }), chartOf(sweep, this.wording)];
    this.#show(sweep.best ? "ok" : "error", `${lead} ${summaryOf(sweep)}`.trim(), parts);
  }

  /** @param {Sweep} sweep which goes on */
  showPartial(sweep) {
    this.#pane.replaceChildren(chartOf(sweep, this.wording));
    this.#pane.ariaBusy = "false";
  }

  /**
   * @param {Trial | null} best
   * @param {(best: Trial) => void} apply
   */
  offerBest(best, apply) {
    this.#apply.hidden = !best || Object.keys(best.variant).length === 0;
    this.#apply.onclick = () => {
      if (best) {
        apply(best);
        this.#status.value = `Applied ${nameOf(best)} to the form.`;
      }
    };
  }

  /** @param {string[]} texts */
  #reworded(texts) {
    return texts.map((text) => reword(text, this.wording)).filter(Boolean);
  }

  /** @param {Tensor} tensor */
  #output(tensor) {
    const { name } = tensor;
    const wanted = this.#chosenViews.get(name) ?? this.#defaultView;
    const remember = (/** @type {string} */ view) => this.#chosenViews.set(name, view);
    return outputOf(`${this.#prefix}output-${name}`, tensor, wanted, remember);
  }

  /**
   * @param {string} state
   * @param {string} text
   * @param {HTMLElement[]} parts
   */
  #show(state, text, parts) {
    this.#pane.replaceChildren(...parts);
    this.#apply.hidden = true;
    this.#isFault = state === "error";
    this.#setStatus(state, text);
  }

  /**
   * @param {string} state
   * @param {string} text
   */
  #setStatus(state, text) {
    const isBusy = state === "busy";
    if (!isBusy && document.activeElement === this.#stop) {
      const first = this.#pane.parentElement?.querySelector("button");
      const opener = this.#opener === document.body ? null : this.#opener;
      (opener instanceof HTMLElement && opener.checkVisibility() ? opener : first)?.focus();
    }
    this.#status.className = state;
    this.#status.value = text;
    this.#pane.ariaBusy = String(isBusy);
    this.#progress.hidden = this.#stop.hidden = !isBusy;
  }
}
