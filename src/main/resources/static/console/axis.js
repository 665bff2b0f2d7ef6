// A plot's axis. uPlot draws very small or very close values flat, so it gets only places from 0 to 1.
import { extentOf } from "./tensors.js";

/** Numbers lose the last digits of 64-bit integers, so these count from a multiple of this. */
const ROUND = 10n ** 12n;

/**
 * In one notation for all, which is plain unless that is much longer.
 *
 * @param {number[]} values
 */
function labelsOf(values) {
  const [plain, scientific] = [values.map(String), values.map((value) => value.toExponential())];
  /** @param {string[]} labels */
  const longest = (labels) => Math.max(...labels.map((label) => label.length));
  return longest(plain) > longest(scientific) + 3 ? scientific : plain;
}

export class Axis {
  #origin = 0n;
  #low;
  /** Half the span, since the whole of it may be beyond the largest number. */
  #half;
  #isWhole;

  /**
   * @param {ArrayLike<number | bigint>} values
   * @param {boolean} isWhole
   */
  constructor(values, isWhole) {
    this.#isWhole = isWhole;
    let { low, high } = extentOf(values);
    if (typeof values[0] === "bigint" && high - low < Number(ROUND)) {
      this.#origin = (values[0] / ROUND) * ROUND;
      ({ low, high } = extentOf(Array.from(values, (value) => this.#number(value))));
    }
    const middle = Number.isFinite(low) ? low : 0;
    const margin = isWhole ? 1 : Math.abs(middle) / 10 || 1;
    this.#low = low < high ? low : middle - margin;
    this.#half = low < high ? high / 2 - low / 2 : margin;
  }

  /** @param {number | bigint} value */
  #number(value) {
    return typeof value === "bigint" ? Number(value - this.#origin) : value;
  }

  /** @param {number | bigint} value */
  place(value) {
    const place = (this.#number(value) / 2 - this.#low / 2) / this.#half;
    return Number.isFinite(place) ? place : null;
  }

  /**
   * Round values between two places, no two with the same label.
   *
   * @param {number} from
   * @param {number} to
   * @param {number} room for so many
   */
  ticks(from, to, room) {
    const [low, high] = [from, to].map((place) => {
      const value = this.#low + place * this.#half + place * this.#half;
      return Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, value));
    });
    const size = Math.max(-low, high);
    const gaps = Math.max(1, room);
    const least = Math.max(high / gaps - low / gaps, size * 2 ** -50, Number(this.#isWhole));
    const power = Math.floor(Math.log10(least));
    const factor = [1, 2, 5].find((each) => Number(`${each}e${power}`) >= least) ?? 10;
    const step = Number(`${factor}e${power}`);
    const first = Math.ceil(low / step);
    // Through text, since 3 * 0.1 is not 0.3.
    const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) =>
      Number(`${(first + index) * factor}e${power}`),
    );
    const labels = this.#origin
      ? values.map((value) => String(this.#origin + BigInt(value)))
      : labelsOf(values);
    return values.map((value, index) => ({
      place: Number(this.place(value)),
      label: labels[index],
    }));
  }
}
