// Warns where a launch and its data disagree. A device reads past a buffer's end without a word, so
// this looks at how the source indexes each buffer. It is a guess, and Check is the proof.
/** @import { Data } from "./data.js" */
import { isBuffer } from "./data.js";
import { withoutComments } from "./defines.js";
import { isImage } from "./files.js";
import { count, product } from "./units.js";

/** An index with one of these need not grow with the work-item's id. */
const BOUNDED = /[/%&?[]|>>|\b(min|clamp|select)\b/;

/**
 * @param {string} source
 * @param {string} kernel
 */
function bodyOf(source, kernel) {
  const parts = withoutComments(source).split(/\b(?:__)?kernel\b/);
  return parts.find((part) => new RegExp(`^[^{]*\\b${kernel}\\s*\\(`).test(part)) ?? "";
}

/**
 * Gives a function that tells the dimensions whose work-item ids an expression grows with.
 *
 * @param {string} body
 */
function idsIn(body) {
  /** @type {Map<string, number[]>} */
  const variables = new Map();
  /** @param {string} code */
  const dimensionsOf = (code) => {
    const words = BOUNDED.test(code) ? [] : code.matchAll(/get_global_id\s*\(\s*(\d)|\w+/g);
    return [...words].flatMap(([word, id]) => (id ? Number(id) : (variables.get(word) ?? [])));
  };
  for (const [, name, code] of body.matchAll(/(\w+)\s*=(?!=)((?:(?!,\s*\w+\s*=)[^;])*)/g)) {
    variables.set(name, [...new Set([...(variables.get(name) ?? []), ...dimensionsOf(code)])]);
  }
  return dimensionsOf;
}

/**
 * The greatest value that the kernel compares an id with: Infinity for none, NaN if unknown.
 *
 * @param {string} body
 * @param {(code: string) => number[]} dimensionsOf
 * @param {Data} data
 */
function guardOf(body, dimensionsOf, data) {
  // The bound keeps a long table of constants from taking quadratic time.
  const comparisons = body.matchAll(/([^;{}&|<>]{1,200})(?<![<>-])[<>]=?(?![<>])([^;{}&|?)]*)/g);
  const limits = [...comparisons]
    .flatMap(([, left, right]) => {
      const first = left.replace(/^.*(?:\b(?:if|while)\s*\(|\s=\s)/s, "");
      return dimensionsOf(first).length ? right : dimensionsOf(right).length ? first : [];
    })
    .map((limit) => data.evaluate(data.valueOf(limit.trim()) ?? limit))
    .filter((limit) => limit !== 0);
  return limits.length ? Math.max(...limits) : Number.POSITIVE_INFINITY;
}

/**
 * @param {string} source
 * @param {string} kernel
 * @param {(number | string)[]} sizes the global size, as it was typed
 * @param {Data} data
 */
export function sizeHints(source, kernel, sizes, data) {
  const body = bodyOf(source, kernel);
  const dimensionsOf = idsIn(body);
  const guard = guardOf(body, dimensionsOf, data);
  const global = sizes.map((size) => data.evaluate(size, true));
  const isFixed = sizes.every((size) => typeof size === "number");
  const loops = /\b(for|while)\b/.test(body);
  const buffers = data.params.filter(isBuffer).map((param) => {
    const { name } = param;
    const uses = body.matchAll(new RegExp(`\\b${name}\\s*\\[([^\\]]*)`, "g"));
    const indices = [...uses].map(([, index]) => index);
    const dimensions = [...new Set(indices.flatMap(dimensionsOf))];
    const items = product(dimensions.map((dimension) => global[dimension] ?? 1));
    const isOneEach = isImage(param)
      ? data.files.has(name)
      : !loops && dimensions.length > 0 && indices.every((index) => /^[\w\s()]+$/.test(index));
    const reach = dimensions.length ? Math.min(items, guard) : 0;
    return { param, length: data.lengthOf(name), reach, isOneEach };
  });
  const short = buffers.find(({ reach, length }) => reach > length);
  const long = buffers.find(({ isOneEach, length }) => isOneEach && product(global) < length);
  const found = short ?? (isFixed ? long : undefined);
  // The server says what is wrong with a size that is missing or negative.
  if (!found || global.length === 0 || global.some((size) => size < 0)) {
    return [];
  }
  const { name } = found.param;
  const size = isImage(found.param) ? `shape(${name}, 1), shape(${name}, 0)` : `len(${name})`;
  const advice = isFixed ? `As ${size}, Global size follows the data.` : "Make their sizes agree.";
  const risk = short
    ? "seems to go past its end, so the result may be garbage"
    : "may cover only a part of it";
  return [
    `Global size is ${global.join(" × ")}, but ${name} has ${count(found.length, "element")}. The kernel ${risk}. ${advice}`,
  ];
}
