// A row for each argument: its field, and for a buffer also a file.
/** @import { OpenDraft } from "./drafts.js" */
/** @import { Param } from "./types.js" */
import { problemOf } from "./api.js";
import { isBuffer, nestingOf, takesFile } from "./data.js";
import { acceptDrops, button, byId, element, warn } from "./dom.js";
import { copyOf, layoutOf } from "./files.js";
import { size } from "./units.js";
import { asObject } from "./values.js";

/**
 * @param {File} file
 * @param {Param} param
 */
async function contentsOf(file, param) {
  const { dtype, shape, json } = await layoutOf(file, param);
  if (json !== undefined) {
    const long = asObject(json);
    return `${long.dtype ?? "numbers"} [${[long.shape ?? nestingOf(long.data ?? json)].flat().join(", ")}]`;
  }
  if (shape) {
    return `${dtype} [${shape.join(", ")}]`;
  }
  return dtype
    ? `${file.size} untyped bytes`
    : "not understood: it takes .npy, PNG, JPEG, .bin or .json";
}

export class ArgumentRows {
  #prefix;
  /** @type {(() => void)[]} */
  #updates = [];
  /** Resolves once all dropped files are attached. */
  attached = Promise.resolve();

  /** @param {string} prefix of the rows' container's id, and so of all ids in it */
  constructor(prefix) {
    this.#prefix = prefix;
  }

  /**
   * @param {Param[]} params
   * @param {OpenDraft} draft
   * @param {(param: Param) => string} typeOf
   */
  show(params, draft, typeOf) {
    const focused = document.activeElement?.id ?? "";
    this.#updates = [];
    const rows = params.map((param) => this.#row(param, draft, typeOf(param)));
    const container = byId(`${this.#prefix}arguments`, HTMLElement);
    const hadFocus = container.contains(document.activeElement);
    container.replaceChildren(...rows);
    this.refresh();
    if (hadFocus) {
      document.getElementById(focused)?.focus();
    }
  }

  /** Shows the draft as it is now. */
  refresh() {
    for (const update of this.#updates) {
      update();
    }
  }

  /** @param {string | undefined} name */
  fieldOf(name) {
    return name ? document.getElementById(`${this.#prefix}arg-${name}`) : null;
  }

  /**
   * @param {Param} param
   * @param {OpenDraft} draft
   * @param {string} type
   */
  #row(param, draft, type) {
    const { name } = param;
    const input = element("input", { type: "text", id: `${this.#prefix}arg-${name}` });
    input.oninput = () => draft.edit({ args: { [name]: input.value } });
    this.#updates.push(() => {
      input.value = draft.fields.args[name] ?? "";
    });
    const row = element(
      "div",
      { className: "argument" },
      element("label", { htmlFor: input.id }, name),
      element("code", { title: param.declaredType }, type),
      input,
    );
    if (isBuffer(param)) {
      this.#addFile(row, input, param, draft);
    }
    return row;
  }

  /**
   * @param {HTMLElement} row
   * @param {HTMLInputElement} input
   * @param {Param} param
   * @param {OpenDraft} draft
   */
  #addFile(row, input, param, draft) {
    const { name } = param;
    const chooser = element("input", {
      type: "file",
      id: `${this.#prefix}file-${name}`,
      hidden: true,
    });
    const toggle = button("", () => (draft.files.has(name) ? attach(undefined) : chooser.click()));
    const contents = element("small");
    /** @param {File | undefined} file */
    const attach = (file) => {
      chooser.value = "";
      this.attached = this.attached
        .then(async () => draft.attach(name, file && (await copyOf(file))))
        .catch((failure) => warn(problemOf(failure).detail));
    };
    this.#updates.push(async () => {
      const file = draft.files.get(name);
      const about = file ? await contentsOf(file, param) : "";
      if (file === draft.files.get(name)) {
        const isUsed = file !== undefined && takesFile(param, input.value);
        toggle.textContent = file ? `${file.name} (${size(file.size)}) ×` : "File…";
        toggle.ariaLabel = file ? `Remove ${file.name} from ${name}` : `Choose a file for ${name}`;
        toggle.classList.toggle("attached", isUsed);
        input.placeholder = file ? "from the file" : "";
        contents.textContent = file && !isUsed ? "The typed value is used, not the file." : about;
      }
    });
    chooser.onchange = () => chooser.files?.[0] && attach(chooser.files[0]);
    acceptDrops(row, attach);
    row.append(toggle, contents, chooser);
  }
}
