/** @param {number} value */
export function rounded(value) {
  return String(Number(value.toPrecision(3)));
}

/** @param {number} micros */
export function duration(micros) {
  if (micros < 999.5) {
    return `${rounded(micros)} µs`;
  }
  return micros < 999_500 ? `${rounded(micros / 1e3)} ms` : `${rounded(micros / 1e6)} s`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log2(bytes) / 10)));
  return `${rounded(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number[]} shape */
export function product(shape) {
  return shape.reduce((total, axis) => total * axis, 1);
}
