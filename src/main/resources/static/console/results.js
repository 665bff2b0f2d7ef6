// The result pane: its status line, and what an action gave.
/** @import { Tensor } from "./tensors.js" */
/** @import { Answer, Finding, Problem, Progress, Sweep } from "./types.js" */
import { byId, element } from "./dom.js";
import { outputOf } from "./outputs.js";
import { chartOf, summaryOf } from "./sweep.js";
import { timingOf } from "./timing.js";
import { count, duration } from "./units.js";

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

/** @param {string[]} texts */
function notices(texts) {
  return texts.map((text) => element("p", { className: "notice" }, text));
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
  #pane = byId("result", HTMLElement);
  #status = byId("status", HTMLOutputElement);
  #progress = byId("progress", HTMLProgressElement);
  #stop = byId("stop", HTMLButtonElement);
  /** @type {Map<string, string>} */
  #chosenViews = new Map();
  /** @type {string | undefined} */
  #defaultView;
  #activity = "";

  /** @param {string | undefined} view */
  clear(view) {
    this.#chosenViews.clear();
    this.#defaultView = view;
    this.showNote("Run, or press Ctrl+Enter.");
  }

  /**
   * @param {string} text
   * @param {() => void} stop
   */
  showBusy(text, stop) {
    this.#activity = text;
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

  /** @param {string} text */
  showNote(text) {
    this.#show("idle", text, []);
  }

  /** @param {Problem} problem */
  showProblem({ code, detail, log, findings }) {
    const advice = code === "unauthorized" ? "Enter your key at the top of the page." : "";
    const card = element("p", { className: "notice error" }, advice || detail);
    this.#show("error", code, [card, ...faults(findings), ...textBlock("Build log", log)]);
  }

  /**
   * @param {Answer} answer
   * @param {Tensor[]} tensors
   */
  showAnswer(answer, tensors) {
    const { findings, timing } = answer;
    const kept = Object.entries(answer.outputs).flatMap(([name, { buffer }]) =>
      buffer ? `${name} stays on the device as ${buffer}.` : [],
    );
    const parts = [
      ...faults(findings),
      // A simulator's times say nothing about a device's.
      ...(findings ? [] : [timingOf(timing)]),
      ...notices([...answer.warnings, ...kept]),
      ...textBlock("printf", answer.stdout),
      ...tensors.map((tensor) =>
        outputOf(tensor, this.#chosenViews.get(tensor.name) ?? this.#defaultView, (view) =>
          this.#chosenViews.set(tensor.name, view),
        ),
      ),
    ];
    if (findings) {
      const tally = findings.length ? count(findings.length, "fault") : "nothing wrong";
      this.#show(findings.length ? "error" : "ok", `The check found ${tally}.`, parts);
    } else {
      const rounds = answer.rounds === undefined ? "" : ` ${count(answer.rounds, "round")}`;
      const time = duration(timing.totalUs);
      this.#show("ok", `Ran${rounds} on ${answer.device} in ${time}.`, parts);
    }
  }

  /** @param {Sweep} sweep */
  showSweep(sweep) {
    this.#show(sweep.best ? "ok" : "error", summaryOf(sweep), [
      ...notices(sweep.warnings),
      chartOf(sweep),
    ]);
  }

  /**
   * @param {string} state
   * @param {string} text
   * @param {HTMLElement[]} parts
   */
  #show(state, text, parts) {
    this.#pane.replaceChildren(...parts);
    this.#setStatus(state, text);
  }

  /**
   * @param {string} state
   * @param {string} text
   */
  #setStatus(state, text) {
    const isBusy = state === "busy";
    this.#status.className = state;
    this.#status.value = text;
    this.#pane.ariaBusy = String(isBusy);
    this.#progress.hidden = this.#stop.hidden = !isBusy;
  }
}
