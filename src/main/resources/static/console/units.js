/** @param {number} value */
function rounded(value) {
  return String(Number(value.toPrecision(3)));
}

/**
 * Two numbers, with the digits that it takes to tell them apart.
 *
 * @param {number} low
 * @param {number} high
 */
export function bounds(low, high) {
  const shared = Math.log10(Math.max(-low, high) / (high - low));
  const digits = low < high ? Math.min(17, 3 + Math.max(0, Math.floor(shared))) : 7;
  return [low, high].map((value) => String(Number(value.toPrecision(digits))));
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
