// Reads what users type into fields.
/** @import { Param } from "./types.js" */
import { Refusal } from "./api.js";
import { count, product } from "./units.js";

const MAX_GENERATED = 1 << 22;
const GENERATOR = /^(zeros|range|random)\s*\(\s*(\d+(?:\s*[,x×]\s*\d+)*)\s*\)$/;
const NUMBER = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)[fu]?$/i;
const JSON_TOKEN = /"(?:\\.|[^"\\])*"|NaN|-?Infinity|-?\d[\d.eE+-]*/g;

/** Test data, which is made only when a request is sent. */
export class Generated {
  /**
   * @param {"range" | "random"} kind
   * @param {number[]} shape
   * @param {boolean} whole whether random values must be integers
   * @param {string} seed so that arguments differ from each other, but not between runs
   */
  constructor(kind, shape, whole, seed) {
    this.kind = kind;
    this.shape = shape;
    this.whole = whole;
    this.seed = seed;
  }

  toJSON() {
    let state = [...this.seed].reduce((hash, c) => Math.imul(hash, 31) + c.charCodeAt(0), 7);
    const data = Array.from({ length: product(this.shape) }, (_, index) => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      const unit = state / 2 ** 32;
      const random = this.whole ? Math.floor(unit * 100) : Math.floor(unit * 1e4) / 1e4;
      return this.kind === "range" ? index : random;
    });
    return { shape: this.shape, data };
  }
}

/**
 * Whether JavaScript's numbers would change this one, which the server then takes as a string.
 *
 * @param {string} token
 */
function isFragile(token) {
  const number = Number(token);
  return (
    !Number.isFinite(number) ||
    Object.is(number, -0) ||
    (/^[+-]?\d+$/.test(token) && !Number.isSafeInteger(number))
  );
}

/**
 * @param {string} text
 * @param {string} label
 * @returns {unknown}
 */
function parseJson(text, label) {
  try {
    return JSON.parse(
      text.replace(JSON_TOKEN, (token) =>
        token[0] !== '"' && isFragile(token) ? `"${token}"` : token,
      ),
    );
  } catch (failure) {
    throw invalid(`${label} is not valid JSON: ${/** @type {Error} */ (failure).message}`);
  }
}

/** @param {string} detail */
export function invalid(detail) {
  return new Refusal({ code: "invalid-input", detail });
}

/**
 * @param {string} text
 * @param {string} label
 */
export function parseObject(text, label) {
  const value = text.trim() ? parseJson(text, label) : {};
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw invalid(`${label} must be a JSON object.`);
  }
  return /** @type {Record<string, unknown>} */ (value);
}

/**
 * A list of numbers, in C's spellings too. Any other word is left for the server to judge.
 *
 * @param {string} text
 */
export function parseList(text) {
  return text
    .trim()
    .replace(/^[[(]\s*|\s*,?\s*[\])]?$/g, "")
    .split(/\s*[,;×]\s*|\s+x\s+|(?<=[1-9]\d*)x(?=\d)|\s+/)
    .map((word) => {
      const hex = /^0x[\da-f]+$/i.test(word);
      const digits = hex ? BigInt(word).toString() : word.match(NUMBER)?.[1];
      return digits && !isFragile(digits) ? Number(digits) : (digits ?? word);
    });
}

/**
 * The value of `zeros(…)`, `range(…)` or `random(…)`, or undefined for any other text.
 *
 * @param {string} text
 * @param {string} name
 * @param {boolean} whole
 */
export function parseGenerator(text, name, whole) {
  const [, kind, axes] = text.match(GENERATOR) ?? [];
  if (!kind) {
    return undefined;
  }
  const shape = axes.split(/\D+/).map(Number);
  if (kind === "zeros") {
    return { shape };
  }
  if (product(shape) > MAX_GENERATED) {
    throw invalid(
      `${text} for '${name}' is more than ${count(MAX_GENERATED, "value")}. Drop a .npy file instead.`,
    );
  }
  return new Generated(kind === "range" ? kind : "random", shape, whole, name);
}

/**
 * @param {string} typed
 * @param {Param} param
 * @returns {unknown}
 */
export function parseArgument(typed, param) {
  const text = typed.trim();
  try {
    if (/^[[{"]|^null$/.test(text)) {
      return parseJson(text, `Argument '${param.name}'`);
    }
    const generated = parseGenerator(text, param.name, /int/.test(param.dtype ?? ""));
    const list = parseList(text);
    return generated ?? (param.space === "private" && list.length === 1 ? list[0] : list);
  } catch (failure) {
    throw failure instanceof Refusal
      ? new Refusal({ ...failure.problem, argument: param.name })
      : failure;
  }
}

/**
 * A value to start from, for a launch of so many work-items.
 *
 * @param {Param} param
 * @param {number} items
 */
export function suggestArgument(param, items) {
  if (param.type === "sampler_t") {
    return '{"filter": "nearest"}';
  }
  if (param.type.startsWith("image")) {
    return "zeros(64, 64, 4)";
  }
  if (param.space === "private") {
    return param.dtype
      ? Array(param.width).fill(1).join(", ")
      : `{"base64": "${btoa("\0".repeat(param.size))}"}`;
  }
  if (param.space === "local" || !param.dtype) {
    return `{"${param.size ? "length" : "bytes"}": ${Math.min(items, param.space === "local" ? 256 : items)}}`;
  }
  const shape = param.width === 1 ? items : `${items}, ${param.width}`;
  return `${param.const ? "range" : "zeros"}(${shape})`;
}
