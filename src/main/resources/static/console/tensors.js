// Reads the outputs of an execution from safetensors, which keeps them small and exact.
/** @import { Answer, ResidentBuffer } from "./types.js" */
import { product } from "./units.js";

/**
 * @typedef {object} Tensor
 * @property {string} name
 * @property {string} dtype
 * @property {number[]} shape
 * @property {ArrayBuffer} bytes
 * @property {ArrayLike<number | bigint>} values
 */

/** @param {number} bits */
function half(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  const special = fraction ? Number.NaN : Number.POSITIVE_INFINITY;
  const finite = exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
  return (bits >> 15 ? -1 : 1) * (exponent === 31 ? special : finite);
}

/** @type {Record<string, [string, (bytes: ArrayBuffer) => ArrayLike<number | bigint>]>} */
const TYPES = {
  BOOL: ["bool", (bytes) => new Uint8Array(bytes)],
  I8: ["int8", (bytes) => new Int8Array(bytes)],
  U8: ["uint8", (bytes) => new Uint8Array(bytes)],
  I16: ["int16", (bytes) => new Int16Array(bytes)],
  U16: ["uint16", (bytes) => new Uint16Array(bytes)],
  I32: ["int32", (bytes) => new Int32Array(bytes)],
  U32: ["uint32", (bytes) => new Uint32Array(bytes)],
  I64: ["int64", (bytes) => new BigInt64Array(bytes)],
  U64: ["uint64", (bytes) => new BigUint64Array(bytes)],
  F16: ["float16", (bytes) => Float32Array.from(new Uint16Array(bytes), half)],
  BF16: [
    "bfloat16",
    (bytes) => new Float32Array(Uint32Array.from(new Uint16Array(bytes), (v) => v << 16).buffer),
  ],
  F32: ["float32", (bytes) => new Float32Array(bytes)],
  F64: ["float64", (bytes) => new Float64Array(bytes)],
};

/**
 * @param {ArrayBuffer} file
 * @returns {{answer: Answer, tensors: Tensor[]}}
 */
export function readResult(file) {
  const start = 8 + Number(new DataView(file).getBigUint64(0, true));
  const header = JSON.parse(new TextDecoder().decode(file.slice(8, start)));
  /** @type {Answer} */
  const answer = JSON.parse(header.__metadata__.response);
  const tensors = Object.keys(answer.outputs)
    .filter((name) => !answer.outputs[name].buffer)
    .map((name) => {
      /** @type {{dtype: string, shape: number[], data_offsets: number[]}} */
      const entry = header[name];
      const [dtype, read] = TYPES[entry.dtype];
      const bytes = file.slice(start + entry.data_offsets[0], start + entry.data_offsets[1]);
      return { name, dtype, shape: entry.shape, bytes, values: read(bytes) };
    });
  return { answer, tensors };
}

/**
 * A resident buffer's bytes, as bytes if it has no dtype, and flat if its shape leaves out padding.
 *
 * @param {ResidentBuffer} buffer
 * @param {ArrayBuffer} bytes
 * @returns {Tensor}
 */
export function readBuffer({ id, dtype: given, shape }, bytes) {
  const [dtype, read] = Object.values(TYPES).find(([name]) => name === given) ?? TYPES.U8;
  const values = read(bytes);
  const axes = shape && product(shape) === values.length ? shape : [values.length];
  return { name: id, dtype, shape: axes, bytes, values };
}

/**
 * The least and the greatest of the finite values among every `stride`th. With none, low > high.
 *
 * @param {ArrayLike<number | bigint | null>} values
 */
export function extentOf(values, first = 0, stride = 1) {
  let low = Number.POSITIVE_INFINITY;
  let high = Number.NEGATIVE_INFINITY;
  let hasGaps = false;
  for (let index = first; index < values.length; index += stride) {
    const value = Number(values[index] ?? Number.NaN);
    if (Number.isFinite(value)) {
      low = Math.min(low, value);
      high = Math.max(high, value);
    } else {
      hasGaps = true;
    }
  }
  return { low, high, hasGaps };
}

/**
 * A tensor as a matrix, whose columns are its last axis.
 *
 * @param {Tensor} tensor
 */
export function matrixOf({ shape, values }) {
  const columns = shape.length > 1 ? shape[shape.length - 1] : 1;
  return { columns, rows: columns ? values.length / columns : 0 };
}

/**
 * One value, in the fewest digits that tell it from its neighbors.
 *
 * @param {Tensor} tensor
 * @param {number} index
 */
export function textAt({ values }, index) {
  const value = values[index];
  if (Object.is(value, -0)) {
    return "-0";
  }
  if (values instanceof Float32Array) {
    for (let digits = 6; digits <= 9; digits++) {
      const short = Number(values[index].toPrecision(digits));
      if (Math.fround(short) === value) {
        return String(short);
      }
    }
  }
  return String(value);
}
