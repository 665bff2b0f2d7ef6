// Reads the numbers, lists and JSON that users type into fields.
import { invalid } from "./api.js";

const NUMBER = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(?:f|h|u?l{0,2})$/i;
const JSON_TOKEN = /"(?:\\.|[^"\\])*"(\s*:)?|[{}]|-?\d[\d.eE+-]*|[+-]?\b(?:nan|inf(?:inity)?)\b/gi;
/** What NumPy prints, or C needs, around a list: `array([1, 2], dtype=int32)`, `(float2)(1, 2)`. */
const WRAPPING = /^(?:(?:np\.)?array\s*(?=\()|\([a-z]+\d+\)\s*(?=\())|,\s*dtype=[\w.]+(?=\)$)/g;
const SEPARATOR = /\s*[,;×]\s*|\s+x\s+|(?<=(?<![\w.])[1-9]\d*)x(?=\d)|\s+/;

/**
 * A number in the spelling of C, Python or JSON, or undefined for any other word. One that
 * JavaScript's numbers would change is a string, which the server takes too.
 *
 * @param {string} typed
 */
export function parseNumber(typed) {
  const word = typed.replace(/^−/, "-");
  const [, sign, hex, special] =
    word.match(/^([+-]?)(?:(0x[\da-f]+)u?l*|(?:np\.)?(nan|inf|infinity))$/i) ?? [];
  const minus = sign === "-" ? "-" : "";
  if (special) {
    return /nan/i.test(special) ? "NaN" : `${minus}Infinity`;
  }
  const digits = hex ? minus + BigInt(hex) : word.match(NUMBER)?.[1];
  if (!digits) {
    return /^(true|false)$/i.test(word) ? Number(/true/i.test(word)) : undefined;
  }
  const number = Number(digits);
  const isFragile =
    !Number.isFinite(number) ||
    Object.is(number, -0) ||
    (/^[+-]?\d+$/.test(digits) && !Number.isSafeInteger(number));
  return isFragile ? digits : number;
}

/**
 * @param {string} text
 * @param {string} label
 * @returns {unknown}
 */
export function parseJson(text, label) {
  /** @type {Set<string>[]} The names in each object that is still open. */
  const objects = [];
  const exact = text.replace(JSON_TOKEN, (token, colon) => {
    if (token === "{") {
      objects.push(new Set());
    } else if (token === "}") {
      objects.pop();
    } else if (colon) {
      const name = token.slice(0, -colon.length);
      if (objects.at(-1)?.has(name)) {
        throw invalid(`${label} has ${name} twice.`);
      }
      objects.at(-1)?.add(name);
    }
    const number = parseNumber(token);
    return typeof number === "string" ? `"${number}"` : token;
  });
  try {
    return JSON.parse(exact);
  } catch (failure) {
    throw invalid(`${label} is not valid JSON: ${/** @type {Error} */ (failure).message}`);
  }
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * @param {unknown} value
 * @returns {Record<string, unknown>} an empty one for any value but an object
 */
export function asObject(value) {
  return isObject(value) ? value : {};
}

/**
 * @param {string} text
 * @param {string} label
 */
export function parseObject(text, label) {
  const value = text.trim() ? parseJson(text, label) : {};
  if (!isObject(value)) {
    throw invalid(`${label} must be a JSON object.`);
  }
  return value;
}

/**
 * Numbers with commas or spaces between, nested in any kind of bracket. Other words are left for
 * the server to judge.
 *
 * @param {string} text
 * @returns {unknown[]}
 */
export function parseList(text) {
  /** @type {unknown[][]} */
  const open = [[]];
  const bare = text.trim().replace(WRAPPING, "");
  for (const part of bare.replace(/^\((\[.*\])\)$/, "$1").split(/([[\](){}])/)) {
    const list = open[open.length - 1];
    if (/[[({]/.test(part)) {
      open.push([]);
      list.push(open[open.length - 1]);
    } else if (/[\])}]/.test(part)) {
      if (open.length === 1) {
        throw invalid(`The list has a ${part} that closes nothing.`);
      }
      open.pop();
    } else if (/[,;]\s*[,;]/.test(part)) {
      throw invalid("The list has two commas with no value between.");
    } else {
      for (const word of part.split(SEPARATOR).filter(Boolean)) {
        list.push(parseNumber(word) ?? word);
      }
    }
  }
  if (open.length > 1) {
    throw invalid("The list has a bracket that is not closed.");
  }
  const [list] = open;
  return list.length === 1 && Array.isArray(list[0]) ? list[0] : list;
}

/**
 * Divides text at the commas outside parentheses, and drops brackets around all of it.
 *
 * @param {string} text
 * @returns {string[]}
 */
export function splitItems(text) {
  const items = [""];
  let depth = 0;
  let groups = 0;
  for (const character of text) {
    groups += Number(depth === 0 && /\S/.test(character));
    depth += Number("([".includes(character)) - Number(")]".includes(character));
    if (character === "," && depth === 0) {
      items.push("");
    } else {
      items[items.length - 1] += character;
    }
  }
  const [, inner] = text.match(/^\s*[[(](.*)[\])]\s*$/) ?? [];
  const trimmed = items.map((item) => item.trim());
  return inner && groups === 1
    ? splitItems(inner)
    : trimmed.filter((item, index) => item || index < items.length - 1);
}

/**
 * A list of numbers, or else of expressions.
 *
 * @param {string} text
 * @returns {(number | string)[]}
 */
export function parseExpressions(text) {
  const bare = text.trim().replace(WRAPPING, "");
  const words = bare
    .replace(/^[[({]|[\])}]$/g, "")
    .split(SEPARATOR)
    .filter(Boolean);
  // `8 -1` is two numbers, but `8 - 1` is a difference.
  const items = words.every((word) => parseNumber(word) !== undefined) ? words : splitItems(bare);
  return items.map((item) => parseNumber(item) ?? item);
}

/** @param {string} text */
export function lines(text) {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

/**
 * A value of a request, as one would type it.
 *
 * @param {unknown} value
 */
export function textOf(value) {
  const items = [value].flat();
  return items.some((item) => typeof item === "object") ? JSON.stringify(value) : items.join(", ");
}
