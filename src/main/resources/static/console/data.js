// The data of one request, from its fields and files. Each value may take its size from the others.
/** @import { Layout } from "./files.js" */
/** @import { Param } from "./types.js" */
import { invalid, reading, unlessRefused } from "./api.js";
import { isImage, layoutOf } from "./files.js";
import { Generated, parseGenerator } from "./generators.js";
import { product } from "./units.js";
import { isObject, parseExpressions, parseJson, parseList, textOf } from "./values.js";

/**
 * @typedef {object} Entry
 * @property {Param} param
 * @property {unknown} given text as it was typed, or a value from JSON
 * @property {File} [file]
 * @property {Layout} [layout] the file's
 */

const OPERAND = /^(?:len\(\s*(\w+)\s*\)|shape\(\s*(\w+)\s*,\s*(-?\d+)\s*\))$/;
/** Their last operator, outside any call. The loosest come first. */
const OPERATIONS = [
  /^(.*[\w)])\s*([+-])(?![^(]*\))(.+)$/,
  /^(.*[\w)])\s*(\*|\/\/?)(?![^(]*\))(.+)$/,
];

/** @param {Param} param */
export function isBuffer({ space }) {
  return space === "global" || space === "constant";
}

/**
 * Whether an attached file is the parameter's data. Beside it, the field may only describe it.
 *
 * @param {Param} param
 * @param {string} text
 */
export function takesFile(param, text) {
  return isBuffer(param) && /^\s*($|\{\s*"(?!.*(data|base64|buffer)"\s*:))/.test(text);
}

/**
 * @param {unknown} list
 * @returns {number[]}
 */
export function nestingOf(list) {
  return Array.isArray(list) ? [list.length, ...nestingOf(list[0])] : [];
}

export class Data {
  #entries;
  #names;
  /** @type {Map<string, unknown>} */
  #values = new Map();
  /** @type {Set<string>} Names that are being evaluated, so that a cycle ends. */
  #pending = new Set();

  /**
   * @param {Entry[]} entries
   * @param {Record<string, unknown>} names the defines, and the entries of `let`
   */
  constructor(entries, names) {
    this.#entries = new Map(entries.map((entry) => [entry.param.name, entry]));
    this.#names = new Map(Object.entries(names));
  }

  /**
   * @param {Param[]} params
   * @param {Record<string, string>} args
   * @param {Map<string, File>} files
   * @param {Record<string, unknown>} names
   */
  static async of(params, args, files, names) {
    const entries = params.map(async (param) => {
      const given = args[param.name] ?? "";
      const file = takesFile(param, given) ? files.get(param.name) : undefined;
      return { param, given, file, layout: file && (await layoutOf(file, param)) };
    });
    return new Data(await Promise.all(entries), names);
  }

  get params() {
    return [...this.#entries.values()].map(({ param }) => param);
  }

  /** The values for the request's JSON. */
  get values() {
    return Object.fromEntries(this.params.map(({ name }) => [name, this.valueOf(name)]));
  }

  /** The files that go with it. */
  get files() {
    const all = [...this.#entries];
    return new Map(all.flatMap(([name, { file }]) => (file ? [[name, file]] : [])));
  }

  /** @param {string} name */
  textOf(name) {
    return textOf(this.#entries.get(name)?.given);
  }

  /** @param {string} name */
  valueOf(name) {
    const entry = this.#entries.get(name);
    if (entry && !this.#values.has(name)) {
      this.#values.set(
        name,
        reading({ argument: name }, () => this.#parse(entry)),
      );
    }
    return this.#values.get(name);
  }

  /** @param {Entry} entry */
  #parse({ param, given }) {
    if (typeof given !== "string") {
      return given;
    }
    const text = given.trim();
    if (!text) {
      return undefined;
    }
    if (/"|^null$|^\{\s*\}$/.test(text)) {
      return parseJson(text, `Argument '${param.name}'`);
    }
    if (param.space === "private") {
      const items = /^\W*\[\s*\[/.test(text) ? parseList(text) : parseExpressions(text);
      return items.length === 1 ? items[0] : items;
    }
    const dtypes = [param, ...(param.members ?? [])].map(({ dtype }) => dtype ?? "");
    const isWhole = dtypes.some((dtype) => /int/.test(dtype));
    if (/^\{\s*\w+\s*:/.test(text)) {
      throw invalid(`Argument '${param.name}' needs its names in quotes, as in {"length": 64}.`);
    }
    return parseGenerator(text, param.name, isWhole, (n) => this.evaluate(n)) ?? parseList(text);
  }

  /**
   * @template T
   * @param {string} key
   * @param {() => T} compute
   */
  #once(key, compute) {
    if (this.#pending.has(key)) {
      return undefined;
    }
    this.#pending.add(key);
    try {
      return compute();
    } finally {
      this.#pending.delete(key);
    }
  }

  /**
   * @param {string} name
   * @returns {number[] | undefined} in scalars, if it is known
   */
  shapeOf(name) {
    const { param, layout } = this.#entries.get(name) ?? {};
    if (!param || layout?.shape) {
      return layout?.shape;
    }
    return this.#once(`shape of ${name}`, () => {
      const value = layout ? layout.json : unlessRefused(() => this.valueOf(name));
      if (value instanceof Generated || Array.isArray(value)) {
        return value instanceof Generated ? value.shape : nestingOf(value);
      }
      const { shape, data, length } = isObject(value) ? value : /** @type {never} */ ({});
      const counted = param.width > 1 ? [length, param.width] : [length];
      const axes = shape ?? (Array.isArray(data) ? nestingOf(data) : length && counted);
      return Array.isArray(axes) ? axes.map((axis) => this.evaluate(axis)) : undefined;
    });
  }

  /**
   * The number of elements: vectors or pixels, not scalars. NaN if it is not known.
   *
   * @param {string} name
   */
  lengthOf(name) {
    const { param, file, layout } = this.#entries.get(name) ?? {};
    if (param?.size && file && layout?.dtype === "bytes") {
      return file.size / param.size;
    }
    const shape = this.shapeOf(name);
    if (!param || !shape || !(param.dtype || isImage(param))) {
      return Number.NaN;
    }
    // Three-wide vectors may come with their padding, and complex numbers are pairs.
    const width = param.width === 3 && shape.at(-1) === 4 ? 4 : param.width;
    const scalars = product(shape) * (layout?.dtype?.startsWith("complex") ? 2 : 1);
    return isImage(param) ? product(shape.slice(0, 2)) : scalars / width;
  }

  /**
   * The part of the server's language that sizes mostly use: sums and products of numbers, names,
   * `len` and `shape`. Anything else gives NaN.
   *
   * @param {unknown} expression
   * @param {boolean} [roundsUp] as `/` does in a work size
   * @returns {number}
   */
  evaluate(expression, roundsUp = false) {
    const text = String(expression).trim();
    const [, measured, shaped, axis] = text.match(OPERAND) ?? [];
    if (measured || shaped) {
      return measured
        ? this.lengthOf(measured)
        : (this.shapeOf(shaped)?.at(Number(axis)) ?? Number.NaN);
    }
    if (this.#names.has(text)) {
      return this.#once(text, () => this.evaluate(this.#names.get(text))) ?? Number.NaN;
    }
    const [, left, operator, right] =
      OPERATIONS.map((each) => text.match(each)).find(Boolean) ?? [];
    if (!operator || !Number.isNaN(Number(text))) {
      return text ? Number(text) : Number.NaN;
    }
    const [a, b] = [left, right].map((side) => this.evaluate(side, roundsUp));
    const quotient = roundsUp ? Math.ceil(a / b) : a / b;
    return { "+": a + b, "-": a - b, "*": a * b, "/": quotient }[operator] ?? Math.floor(a / b);
  }
}
