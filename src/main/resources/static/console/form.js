// The launch form. Its arguments come from the kernel's signature.
/** @import { Draft, Field } from "./drafts.js" */
/** @import { Kernel, Param } from "./types.js" */
import { acceptDrops, button, byId, element } from "./dom.js";
import { fieldsOf, PIPELINE } from "./drafts.js";
import { product, size } from "./units.js";
import { parseList, suggestArgument } from "./values.js";

export class Form {
  #form = byId("setup", HTMLFormElement);
  #rows = byId("arguments", HTMLElement);
  #picker = /** @type {HTMLSelectElement} */ (this.#form.elements.namedItem("kernel"));
  /** @type {Kernel[]} */
  #kernels = [];
  /** @type {Draft} */
  #draft = { fields: fieldsOf({}), files: new Map() };
  #onEdit;

  /** @param {(filesChanged: boolean) => void} onEdit */
  constructor(onEdit) {
    this.#onEdit = onEdit;
    this.#form.onsubmit = (event) => event.preventDefault();
    for (const control of this.#controls()) {
      control.addEventListener(control === this.#picker ? "change" : "input", () => {
        this.#draft.fields[/** @type {Field} */ (control.name)] = control.value;
        if (control === this.#picker) {
          this.#showArguments();
        }
        onEdit(false);
      });
    }
  }

  /** @returns {NodeListOf<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>} */
  #controls() {
    return this.#form.querySelectorAll("[name]");
  }

  /** @param {Draft} draft which the form then edits in place */
  load(draft) {
    this.#draft = draft;
    for (const control of this.#controls()) {
      control.value = draft.fields[/** @type {Field} */ (control.name)];
    }
    this.#kernels = [];
    this.#showKernels();
  }

  /** @param {Kernel[]} kernels */
  setKernels(kernels) {
    // Most builds change no signature, and must not take the focus out of a field.
    /** @param {Kernel[]} list */
    const signatures = (list) => JSON.stringify(list.map(({ name, params }) => [name, params]));
    if (signatures(kernels) !== signatures(this.#kernels)) {
      this.#kernels = kernels;
      this.#showKernels();
    }
  }

  /** The chosen kernel: null for a pipeline, and undefined if the program has none. */
  get kernel() {
    const name = this.#draft.fields.kernel;
    return name === PIPELINE
      ? null
      : (this.#kernels.find((each) => each.name === name) ?? this.#kernels.at(0));
  }

  /** @param {string | undefined} name the argument at fault, if any */
  blame(name) {
    for (const input of this.#rows.querySelectorAll("input[type=text]")) {
      input.ariaInvalid = String(input.id === `arg-${name}`);
    }
  }

  #showKernels() {
    const names = [...this.#kernels.map((each) => each.name), PIPELINE];
    this.#picker.replaceChildren(...names.map((name) => new Option(name, name)));
    this.#picker.value = this.kernel === null ? PIPELINE : (this.kernel?.name ?? "");
    this.#showArguments();
  }

  #showArguments() {
    this.#form.classList.toggle("is-pipeline", this.kernel === null);
    this.#rows.replaceChildren(...(this.kernel?.params ?? []).map((param) => this.#row(param)));
  }

  /** @param {Param} param */
  #row(param) {
    const { name } = param;
    const { args, global } = this.#draft.fields;
    args[name] ??= suggestArgument(param, product(parseList(global).map(Number)) || 1);
    const input = element("input", { type: "text", id: `arg-${name}`, value: args[name] });
    input.oninput = () => {
      args[name] = input.value;
      this.#onEdit(false);
    };
    const isPointer = param.type.endsWith("*");
    const qualifiers = isPointer ? `${param.space} ${param.const ? "const " : ""}` : "";
    const row = element(
      "div",
      { className: "argument" },
      element("label", { htmlFor: input.id }, name),
      element("code", { title: param.declaredType }, qualifiers + param.type),
      input,
    );
    if (param.space === "global" || param.space === "constant") {
      this.#addFile(row, input, name);
    }
    return row;
  }

  /**
   * @param {HTMLElement} row
   * @param {HTMLInputElement} input
   * @param {string} name
   */
  #addFile(row, input, name) {
    const { fields, files } = this.#draft;
    const chooser = element("input", { type: "file", id: `file-${name}`, hidden: true });
    const toggle = button("", () => (files.has(name) ? attach(undefined) : chooser.click()));
    const show = () => {
      const file = files.get(name);
      toggle.textContent = file ? `${file.name} (${size(file.size)}) ×` : "File…";
      toggle.ariaLabel = file ? `Remove ${file.name} from ${name}` : `Choose a file for ${name}`;
      toggle.classList.toggle("attached", Boolean(file));
      input.placeholder = file ? "from the file" : "";
    };
    /** @param {File | undefined} file */
    const attach = (file) => {
      if (file) {
        files.set(name, file);
        fields.args[name] = input.value = "";
      } else {
        files.delete(name);
      }
      chooser.value = "";
      show();
      this.#onEdit(true);
    };
    chooser.onchange = () => attach(chooser.files?.[0]);
    acceptDrops(row, attach);
    show();
    row.append(toggle, chooser);
  }
}
