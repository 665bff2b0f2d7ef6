const WIDTH = 90;

/**
 * Writes JSON for people: what is short, and any list of numbers, stays on one line.
 *
 * @param {unknown} value
 * @param {(value: unknown) => string | undefined} [spell] another language's spelling of a value
 * @param {string} [indent]
 * @returns {string}
 */
export function pretty(value, spell = () => undefined, indent = "") {
  const spelt = spell(value);
  if (spelt !== undefined || typeof value !== "object" || value === null) {
    return spelt ?? JSON.stringify(value);
  }
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const parts = isList
    ? value.map((each) => pretty(each, spell, inner))
    : Object.entries(value)
        .filter(([, each]) => each !== undefined)
        .map(([name, each]) => `${JSON.stringify(name)}: ${pretty(each, spell, inner)}`);
  const [open, close] = isList ? "[]" : "{}";
  const line = parts.join(", ");
  const isFlat = isList && value.every((each) => typeof each !== "object");
  return isFlat || (line.length + indent.length < WIDTH && !line.includes("\n"))
    ? open + line + close
    : `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
}
