// The launch form. Its arguments come from the kernel's signature.
/** @import { Field, OpenDraft } from "./drafts.js" */
/** @import { Kernel, Param, Problem } from "./types.js" */
import { ArgumentRows } from "./arguments.js";
import { isBuffer } from "./data.js";
import { blame, byId } from "./dom.js";
import { PIPELINE } from "./drafts.js";
import { followsMissingBuffer, Suggestions } from "./suggestions.js";
import { parseExpressions } from "./values.js";
import { fieldAtFault } from "./wording.js";

/** @param {Param} param */
function typeOf({ type, space, const: isConst }) {
  return type.endsWith("*") ? `${space} ${isConst ? "const " : ""}${type}` : type;
}

export class Form {
  rows = new ArgumentRows("");
  /** @type {Kernel[]} */
  kernels = [];
  #form = byId("setup", HTMLFormElement);
  #picker = /** @type {HTMLSelectElement} */ (this.#form.elements.namedItem("kernel"));
  /** @type {OpenDraft | null} */
  #draft = null;
  /** @type {Kernel | null | undefined} The one whose rows are there. */
  #shown;
  /** @type {Map<string, string>} The form's own values, by argument. No argument is called `global`. */
  #suggested = new Map();

  constructor() {
    this.#form.onsubmit = (event) => event.preventDefault();
    for (const control of this.#controls()) {
      const type = control instanceof HTMLSelectElement ? "change" : "input";
      control.addEventListener(type, () => this.#draft?.edit({ [control.name]: control.value }));
    }
    for (const fold of this.#form.querySelectorAll("details")) {
      fold.ontoggle = () => fold.open && fold.scrollIntoView({ block: "nearest" });
    }
  }

  /** @returns {NodeListOf<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>} */
  #controls() {
    return this.#form.querySelectorAll("[name]");
  }

  /** @param {OpenDraft} draft */
  load(draft) {
    this.#draft = draft;
    this.#suggested.clear();
    this.#showKernels([]);
    this.blame(undefined);
  }

  /** @param {Kernel[]} kernels */
  setKernels(kernels) {
    // Most builds change no signature, and must not take the cursor out of a field.
    /** @param {Kernel[]} list */
    const signatures = (list) => JSON.stringify(list.map(({ name, params }) => [name, params]));
    if (signatures(kernels) !== signatures(this.kernels)) {
      this.#showKernels(kernels);
    }
  }

  /** The chosen kernel: null for a pipeline, and undefined if the program has none. */
  get kernel() {
    const name = this.#draft?.fields.kernel;
    return name === PIPELINE
      ? null
      : (this.kernels.find((each) => each.name === name) ?? this.kernels.at(0));
  }

  /** @param {Problem | undefined} problem */
  blame(problem) {
    const field = problem && this.#draft && fieldAtFault(problem, this.#draft.fields);
    const control = [...this.#controls()].find(({ name }) => name === field);
    blame(this.#form, this.rows.fieldOf(problem?.argument) ?? control ?? null);
  }

  /** Shows the draft as it is now. */
  refresh() {
    const { kernel } = this;
    const draft = this.#draft;
    if (!draft) {
      return;
    }
    if (kernel !== this.#shown) {
      this.#shown = kernel;
      this.#form.classList.toggle("is-pipeline", kernel === null);
      if (kernel) {
        this.#suggest(kernel.params, draft);
      }
      this.rows.show(kernel?.params ?? [], draft, typeOf);
    }
    for (const control of this.#controls()) {
      if (control !== this.#picker) {
        control.value = draft.fields[/** @type {Field} */ (control.name)];
      }
    }
    this.#picker.value = kernel === null ? PIPELINE : (kernel?.name ?? "");
    this.rows.refresh();
  }

  /** @param {Kernel[]} kernels */
  #showKernels(kernels) {
    this.kernels = kernels;
    const names = [...kernels.map((each) => each.name), PIPELINE];
    this.#picker.replaceChildren(...names.map((name) => new Option(name, name)));
    this.refresh();
  }

  /**
   * Fills the fields that are empty, that the form filled itself, or that fit this kernel no more.
   *
   * @param {Param[]} params
   * @param {OpenDraft} draft
   */
  #suggest(params, { fields, files }) {
    /** @type {(name: string, text: string | undefined) => boolean} */
    const isOpen = (name, text) =>
      !text || text === this.#suggested.get(name) || followsMissingBuffer(text, params);
    const isTyping = document.activeElement === this.#form.elements.namedItem("global");
    const setsGlobal = isOpen("global", fields.global) && !isTyping;
    const global = setsGlobal ? [] : parseExpressions(fields.global);
    const suggestions = new Suggestions(params, global, fields.source);
    if (setsGlobal) {
      fields.global = suggestions.global;
      this.#suggested.set("global", fields.global);
    }
    for (const param of params) {
      const { name } = param;
      const isData = !isBuffer(param) && /^(zeros|ones|range|random)\(/.test(fields.args[name]);
      if (isOpen(name, fields.args[name]) || isData) {
        fields.args[name] = isBuffer(param) && files.has(name) ? "" : suggestions.argument(param);
        this.#suggested.set(name, fields.args[name]);
      }
    }
  }
}
