// Defines: those of the build options, of the source, and of a sweep.
import { invalid } from "./api.js";
import { lines, parseNumber, splitItems } from "./values.js";

const OPTION = /(?<!\S)-D\s*(\w+)(?:=((?:"[^"]*"|'[^']*'|\S)*))?(?!\S)/g;

/** @param {string} source */
export function withoutComments(source) {
  return source.replace(/\/\/.*|\/\*[\s\S]*?\*\//g, " ");
}

/**
 * @param {string} options
 * @returns {Record<string, string>}
 */
export function definesIn(options) {
  const found = [...options.matchAll(OPTION)];
  return Object.fromEntries(found.map(([, name, value]) => [name, value ?? "1"]));
}

/**
 * @param {string} options
 * @param {Record<string, unknown>} defines which replace those of their names; null removes one
 */
export function withDefines(options, defines) {
  const kept = options.replace(OPTION, (all, name) => (Object.hasOwn(defines, name) ? "" : all));
  const added = Object.entries(defines)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => {
      const text = String(typeof value === "boolean" ? Number(value) : value);
      return `-D${name}=${/\s/.test(text) ? `"${text}"` : text}`;
    });
  return [kept.trim(), ...added].join(" ").trim();
}

/**
 * What the source does about a macro: the number that it gives it, if there is just one, and
 * whether it builds without being given one.
 *
 * @param {string} source
 * @param {string} name
 */
export function macroIn(source, name) {
  const code = withoutComments(source);
  const own = [...code.matchAll(new RegExp(`#\\s*define\\s+${name}\\b(.*)`, "g"))];
  const isTested = new RegExp(`(#\\s*ifn?def\\s+|\\bdefined[\\s(]+)${name}\\b`).test(code);
  const value =
    own.length === 1 ? parseNumber(own[0][1].replace(/^[\s(]+|[\s)]+$/g, "")) : undefined;
  return { value, isOptional: own.length > 0 || isTested };
}

/** @param {string} word */
function defineValue(word) {
  // Only plain integers become numbers: to the compiler, 1.0f is not 1.
  return word === "null" ? null : /^(0|-?[1-9]\d{0,14})$/.test(word) ? Number(word) : word;
}

/**
 * @param {string} line such as `TILE = 4, 8, 16`
 * @returns {[string, unknown[]]}
 */
export function parseVaried(line) {
  const [, name, list] = line.match(/^(?:-D\s*)?([A-Za-z_]\w*)\s*[=:](.*\S.*)$/) ?? [];
  const values = splitItems(list ?? "").flatMap((item) => {
    const words = item.split(/\s+/);
    return words.every((word) => parseNumber(word) !== undefined) ? words : item;
  });
  if (!name || values.length === 0 || values.includes("")) {
    throw invalid(`'${line}' is no define to vary. Write it like TILE = 4, 8, 16.`);
  }
  return [name, values.map(defineValue)];
}

/** @param {string} text one define a line */
export function parseDefines(text) {
  const all = lines(text).map(parseVaried);
  const names = all.map(([name]) => name);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated) {
    throw invalid(`${repeated} is on more than one line of Defines. Put all its values on one.`);
  }
  return all.length ? Object.fromEntries(all) : undefined;
}
