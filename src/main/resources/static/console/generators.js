// Test data: zeros, ones, range and random, written as in NumPy.
import { invalid } from "./api.js";
import { count, product } from "./units.js";
import { parseExpressions } from "./values.js";

const MAX_GENERATED = 1 << 22;
const CALL = /^(?:np\.|numpy\.)?(?:random\.)?([a-z_]\w*)\s*\((.*?)\)(?:\.reshape\((.*)\))?$/i;
const CALL_AND_MORE = /\b(zeros|ones|a?range|rand(om)?)\s*\(/;
/** @type {Map<string, Kind | "zeros">} */
const KINDS = new Map([
  ["zeros", "zeros"],
  ["ones", "ones"],
  ["range", "range"],
  ["arange", "range"],
  ["random", "random"],
  ["rand", "random"],
]);
const MULTIPLIER = 1664525;
const INCREMENT = 1013904223;

/** The generator of `Generated`, for copied code. */
export const RANDOM_IN_PYTHON = `def random(state, count, below):
    """The console's random values, as integers."""
    values = []
    for _ in range(count):
        state = (state * ${MULTIPLIER} + ${INCREMENT}) % 2**32
        values.append(state * below >> 32)
    return values
`;

/** @typedef {"ones" | "range" | "random"} Kind */

/** Values that are made only when a request is sent. */
export class Generated {
  start = 0;
  step = 1;

  /**
   * @param {Kind} kind
   * @param {number[]} shape
   * @param {boolean} isWhole whether random values must be integers
   * @param {string} name so that arguments differ from each other, but not between runs
   */
  constructor(kind, shape, isWhole, name) {
    this.kind = kind;
    this.shape = shape;
    this.isWhole = isWhole;
    this.seed = [...name].reduce((hash, c) => Math.imul(hash, 31) + c.charCodeAt(0), 7) >>> 0;
  }

  toJSON() {
    let state = this.seed;
    const makers = {
      ones: () => 1,
      range: (/** @type {number} */ index) => this.start + index * this.step,
      random: () => {
        state = (Math.imul(state, MULTIPLIER) + INCREMENT) >>> 0;
        const unit = state / 2 ** 32;
        return this.isWhole ? Math.floor(unit * 100) : Math.floor(unit * 1e4) / 1e4;
      },
    };
    const data = Array.from({ length: product(this.shape) }, (_, i) => makers[this.kind](i));
    return { shape: this.shape, data };
  }

  /** The same values, as Python. */
  toPython() {
    const length = product(this.shape);
    const counted = this.start === 0 && this.step === 1;
    const data = {
      ones: `[1] * ${length}`,
      range: counted
        ? `list(range(${length}))`
        : `[${this.start} + i * ${this.step} for i in range(${length})]`,
      random: this.isWhole
        ? `random(${this.seed}, ${length}, 100)`
        : `[v / 10000 for v in random(${this.seed}, ${length}, 10000)]`,
    };
    return `{"shape": [${this.shape.join(", ")}], "data": ${data[this.kind]}}`;
  }
}

/**
 * @param {string} text
 * @param {number[]} numbers `stop`, or `start, stop`, or `start, stop, step`, as in Python
 */
function counting(text, numbers) {
  const [start, stop, step = 1] = numbers.length === 1 ? [0, ...numbers] : numbers;
  const length = Math.ceil((stop - start) / step);
  if (numbers.length > 3 || step === 0 || !(length > 0)) {
    throw invalid(
      `${text} has no values. It takes a start, a stop and a step, as in Python. For a matrix, write range(16).reshape(4, 4).`,
    );
  }
  return { start, step, length };
}

/**
 * The value of a generator's call, or undefined for text that is no call.
 *
 * @param {string} text
 * @param {string} name
 * @param {boolean} isWhole
 * @param {(expression: number | string) => number} evaluate
 */
export function parseGenerator(text, name, isWhole, evaluate) {
  const [, called, inner, reshaped] = text.match(CALL) ?? [];
  const kind = KINDS.get(called?.toLowerCase());
  if (!called && CALL_AND_MORE.test(text)) {
    throw invalid(`The page does not compute with data, as in ${text}. Drop a .npy file instead.`);
  }
  if (!called || called === "array") {
    return undefined;
  }
  if (!kind || !inner.trim()) {
    throw invalid(
      `${text} makes no data. Write zeros(4), ones(4), range(4) or random(4), or drop a .npy file.`,
    );
  }
  if (kind === "zeros") {
    return { shape: parseExpressions(reshaped ?? inner) };
  }
  /** @param {string} list */
  const numbersOf = (list) =>
    parseExpressions(list).map((item) => {
      const number = evaluate(item);
      if (!Number.isFinite(number)) {
        throw invalid(`In ${text}, ${item} is no number, nor the len() or shape() of other data.`);
      }
      return number;
    });
  const isCounting = kind === "range" && !/\d\s*[x×]\s*\d/.test(inner);
  const numbers = numbersOf(inner);
  const { length, ...steps } = isCounting ? counting(text, numbers) : { length: product(numbers) };
  const axes = reshaped ? numbersOf(reshaped) : isCounting ? [length] : numbers;
  const shape = axes.map((axis) => (reshaped && axis === -1 ? length / -product(axes) : axis));
  if (!shape.every((axis) => Number.isInteger(axis) && axis >= 0) || product(shape) !== length) {
    throw invalid(`${text} cannot have the shape [${shape.join(", ")}].`);
  }
  if (length > MAX_GENERATED) {
    throw invalid(
      `${text} for '${name}' is more than ${count(MAX_GENERATED, "value")}. Drop a .npy file instead.`,
    );
  }
  return Object.assign(new Generated(kind, shape, isWhole, name), steps);
}
