// The view of functions: their list, and a form to call one, made from its contract.
/** @import { Call } from "./api.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { Language } from "./snippets.js" */
/** @import { Contract, Param, TensorRule } from "./types.js" */
import { get, invalid, problemOf, send } from "./api.js";
import { ArgumentRows } from "./arguments.js";
import { Data } from "./data.js";
import { blame, button, byId, element, warn } from "./dom.js";
import { discardDraft, fieldsOf, loadDraft, OpenDraft } from "./drafts.js";
import { Listing } from "./listing.js";
import { bufferParam } from "./pipelines.js";
import { Results } from "./results.js";
import { Runner } from "./runner.js";
import { offer } from "./snippets.js";
import { asObject } from "./values.js";
import { CALL_WORDS } from "./wording.js";

const SAMPLE_AXIS = 4;
const CHOOSE = "Choose a function.";

/** @param {TensorRule} rule */
function typeOf({ dtype, shape }) {
  return [dtype, shape && `[${shape.join(", ")}]`].filter(Boolean).join(" ") || "any shape";
}

/** @param {Contract} contract */
function signatureOf({ inputs, params, outputs }) {
  return `(${Object.keys({ ...inputs, ...params }).join(", ")}) → ${Object.keys(outputs).join(", ")}`;
}

/**
 * @param {Contract} contract
 * @returns {Param[]}
 */
function paramsOf({ inputs, params }) {
  return [
    ...Object.entries(inputs).map(([name, rule]) =>
      bufferParam(name, { type: typeOf(rule), declaredType: "", dtype: rule.dtype ?? "float32" }),
    ),
    ...Object.entries(params).map(([name, byDefault]) => {
      const type = byDefault === null ? "number" : `number, ${byDefault} by default`;
      return bufferParam(name, { type, declaredType: "", space: "private" });
    }),
  ];
}

/**
 * Values that keep the contract's shapes.
 *
 * @param {Contract} contract
 */
function samplesOf({ inputs, params }) {
  const data = Object.entries(inputs).map(([name, { shape = [SAMPLE_AXIS] }]) => {
    const axes = shape.map((axis) => (typeof axis === "number" ? axis : SAMPLE_AXIS));
    return [name, `${axes.length > 1 ? "random" : "range"}(${axes.join(", ")})`];
  });
  return [...data, ...Object.entries(params).map(([name, value]) => [name, String(value ?? 1)])];
}

/** @param {Contract} contract */
function termsOf({ description, inputs, outputs, require }) {
  const gives = Object.entries(outputs).map(([name, rule]) => `${name}: ${typeOf(rule)}`);
  const terms = [
    description,
    ...Object.entries(inputs).map(
      ([name, rule]) => rule.description && `${name}: ${rule.description}`,
    ),
    require.length > 0 && `Requires ${require.join("; ")}.`,
    gives.length > 0 && `Gives ${gives.join("; ")}.`,
  ];
  return terms.flatMap((text) => (text ? element("p", {}, text) : []));
}

/**
 * @param {string} name
 * @param {number} [version] the newest, if there is none
 */
function pathOf(name, version) {
  return `v1/functions/${encodeURIComponent(name)}${version ? `/versions/${version}` : ""}`;
}

export class Functions {
  #listing = new Listing("functions", "There are no functions yet.", () => this.#rows());
  #results = new Results("call-");
  #runner = new Runner(this.#results);
  #arguments = new ArgumentRows("call-");
  #form = byId("call-form", HTMLFormElement);
  #versions = byId("call-version", HTMLSelectElement);
  #remover = byId("call-delete", HTMLButtonElement);
  /** @type {{contract: Contract, draft: OpenDraft} | null} */
  #chosen = null;
  #mayManage = true;

  constructor() {
    this.#results.wording = CALL_WORDS;
    this.#results.showNote(CHOOSE);
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#versions.onchange = () =>
      this.#chosen && this.choose(this.#chosen.contract.name, Number(this.#versions.value));
    this.#remover.onclick = () => this.#remove();
  }

  /** @param {boolean} mayManage */
  show(mayManage) {
    this.#mayManage = mayManage;
    this.#showRights();
    return this.#listing.refresh();
  }

  #showRights() {
    // A name with a dot is another tenant's.
    this.#remover.hidden = !this.#mayManage || Boolean(this.#chosen?.contract.name.includes("."));
  }

  async #rows() {
    /** @type {{functions: Contract[]}} */
    const { functions } = await get("v1/functions");
    if (this.#chosen && !functions.some(({ name }) => name === this.#chosen?.contract.name)) {
      this.#close();
    }
    return functions.map((contract) => {
      const { name, version, description } = contract;
      const chooser = button(name, () => this.choose(name));
      chooser.ariaPressed = String(name === this.#chosen?.contract.name);
      const about = element("code", {}, `${signatureOf(contract)}, version ${version}`);
      return element(
        "li",
        { id: `contract-${name}` },
        chooser,
        element("div", {}, description, about),
      );
    });
  }

  #close() {
    this.#chosen?.draft.close();
    this.#chosen = null;
    this.#form.hidden = true;
  }

  /**
   * @param {string} name
   * @param {number} [version]
   * @param {Draft} [sample] what to fill the form with, if it was just published
   */
  async choose(name, version, sample) {
    const turn = this.#runner.takeTurn();
    this.#results.showBusy("Opening…", () => {});
    const title = `function ${name}`;
    try {
      /** @type {Contract} */
      const contract = await get(pathOf(name, version));
      if (sample) {
        await discardDraft(title);
      }
      const kept = sample ?? (await loadDraft(title)) ?? { fields: fieldsOf({}), files: new Map() };
      turn.throwIfAborted();
      for (const [argument, text] of samplesOf(contract)) {
        kept.fields.args[argument] ??= text;
      }
      this.#close();
      const draft = new OpenDraft(title, kept, () => {
        this.#arguments.refresh();
        this.#results.outdate();
        blame(this.#form, null);
      });
      this.#chosen = { contract, draft };
      this.#showForm(contract, draft);
      if (sample) {
        draft.edit({});
      }
      const lead = sample ? `Published ${name}, version ${contract.version}. ` : "";
      this.#results.clear(`${lead}Call it, or press Ctrl+Enter.`);
      await this.#listing.refresh();
    } catch (failure) {
      if (!turn.aborted) {
        this.#results.showProblem(problemOf(failure));
      }
    }
  }

  /**
   * @param {Contract} contract
   * @param {OpenDraft} draft
   */
  #showForm(contract, draft) {
    const { name, version, versions } = contract;
    byId("call-name", HTMLElement).textContent = name;
    byId("call-contract", HTMLElement).replaceChildren(...termsOf(contract));
    this.#versions.replaceChildren(...versions.map((n) => new Option(`version ${n}`, String(n))));
    this.#versions.value = String(version);
    this.#arguments.show(paramsOf(contract), draft, ({ type }) => type);
    this.#showRights();
    this.#form.hidden = false;
    // The rest of the list would lie between the keyboard and the form.
    if (document.activeElement?.closest("#functions")) {
      byId("call-name", HTMLElement).focus();
    }
  }

  /** @returns {Promise<Call>} */
  async #request() {
    await this.#arguments.attached;
    if (!this.#chosen) {
      throw invalid(CHOOSE);
    }
    const { contract, draft } = this.#chosen;
    const data = await Data.of(paramsOf(contract), draft.fields.args, draft.files, {});
    // A call holds no expression, so `zeros(len(x))` needs its numbers.
    const args = Object.entries(data.values).map(([name, value]) => {
      const shape = data.shapeOf(name);
      const isZeros = String(Object.keys(asObject(value))) === "shape";
      return [name, isZeros && shape?.every(Number.isFinite) ? { shape } : value];
    });
    const path = pathOf(contract.name, contract.version);
    return { path, body: { args: Object.fromEntries(args) }, files: data.files };
  }

  async call() {
    blame(this.#form, null);
    const label = `Console: ${this.#chosen?.contract.name}`;
    const prepare = async () => ({ call: await this.#request(), label });
    const { problem } = await this.#runner.run("Calling…", prepare);
    blame(this.#form, this.#arguments.fieldOf(problem?.argument));
  }

  /** @param {Language} language */
  async copy(language) {
    try {
      await offer("call", language, await this.#request());
    } catch (failure) {
      warn(problemOf(failure).detail);
    }
  }

  async #remove() {
    const { name, version, versions } = this.#chosen?.contract ?? {};
    if (
      !name ||
      !confirm(`Delete version ${version} of ${name}? It cannot be called after that.`)
    ) {
      return;
    }
    try {
      await send(pathOf(name, version), { method: "DELETE" });
    } catch (failure) {
      this.#results.showProblem(problemOf(failure));
      return;
    }
    if (versions?.length === 1) {
      this.#close();
      this.#results.showNote(`Deleted ${name}.`);
      byId("functions-title", HTMLElement).focus();
      await this.#listing.refresh();
    } else {
      await this.choose(name);
    }
  }
}
