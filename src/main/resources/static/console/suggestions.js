// Values to start from. One buffer leads, and all other sizes follow it.
/** @import { Param } from "./types.js" */
import { isBuffer } from "./data.js";
import { isImage } from "./files.js";

const SIDE = 8;
const LENGTHS = /^(n|len|length|size|count|num|num_?(elements|items)|total)$/i;
const AXES = [/^(h|height|rows)$/i, /^(w|width|cols|columns)$/i];

/**
 * Whether text only follows a buffer, as a suggestion does, but one that these parameters lack.
 *
 * @param {string} text
 * @param {Param[]} params
 */
export function followsMissingBuffer(text, params) {
  const measures = /(?:len|shape)\((\w+)(?:, \d)?\)/g;
  const names = [...text.matchAll(measures)].map(([, name]) => name);
  return (
    /^(?:(?:zeros|range|random)\()?[\d\s,*)]*$/.test(text.replace(measures, "")) &&
    names.some((name) => !params.some((param) => param.name === name && isBuffer(param)))
  );
}

export class Suggestions {
  #leader;
  #isPlane;
  #sizes;

  /**
   * @param {Param[]} params
   * @param {(number | string)[]} global as it was typed
   * @param {string} source
   */
  constructor(params, global, source) {
    const buffers = params.filter((param) => isBuffer(param) && (param.dtype || isImage(param)));
    const measured = buffers.find(({ name }) => new RegExp(`\\(${name}[,)]`).test(String(global)));
    this.#leader = measured ?? buffers.find((param) => param.const) ?? buffers.at(0);
    this.#isPlane =
      (this.#leader !== undefined && isImage(this.#leader)) ||
      (measured ? global.length > 1 : /get_global_id\s*\(\s*1/.test(source));
    const [columns, rows] = global.map(Number);
    this.#sizes = this.#isPlane ? [rows || SIDE, columns || SIDE] : [columns * (rows || 1) || SIDE];
  }

  /** The leader's axes, but for its channels. */
  get #axes() {
    const name = this.#leader?.name;
    const measured = this.#isPlane ? [`shape(${name}, 0)`, `shape(${name}, 1)`] : [`len(${name})`];
    return name ? measured : this.#sizes.map(String);
  }

  get global() {
    return this.#axes.toReversed().join(", ");
  }

  /** @param {Param} param */
  argument(param) {
    if (param.type === "sampler_t") {
      return '{"filter": "nearest"}';
    }
    if (param.space === "private") {
      return param.dtype ? this.#scalar(param) : `{"base64": "${btoa("\0".repeat(param.size))}"}`;
    }
    if (param.space === "local" || !(param.dtype || isImage(param))) {
      const length = param.space === "local" ? 256 : `"${this.#axes.join(" * ")}"`;
      return `{"${param.size ? "length" : "bytes"}": ${length}}`;
    }
    const axes = param === this.#leader ? this.#sizes : this.#axes;
    const channels = isImage(param) ? 4 : param.width;
    const plane = isImage(param) && !this.#isPlane ? [SIDE, SIDE] : axes;
    const shape = channels > 1 ? [...plane, channels] : plane;
    const generator = !param.const ? "zeros" : shape.length > 1 ? "random" : "range";
    return `${generator}(${shape.join(", ")})`;
  }

  /** @param {Param} param */
  #scalar({ name, dtype, width }) {
    const isSize = width === 1 && dtype?.includes("int");
    const axis = this.#isPlane ? AXES.findIndex((names) => names.test(name)) : -1;
    if (isSize && (axis >= 0 || LENGTHS.test(name))) {
      return this.#axes[this.#isPlane ? Math.max(0, axis) : 0];
    }
    return Array(width).fill(1).join(", ");
  }
}
