// Outputs as files.
/** @import { Tensor } from "./tensors.js" */
import { element } from "./dom.js";
import { matrixOf, textAt } from "./tensors.js";

/**
 * @param {string} name
 * @param {Blob} content
 */
export function download(name, content) {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** @param {Tensor} tensor */
export function npyOf({ dtype, shape, bytes, values }) {
  // NumPy has no bfloat16, and float32 holds each such value exactly.
  const isWidened = dtype === "bfloat16";
  const itemBytes = Number(dtype.match(/\d+/)?.[0] ?? 8) / 8;
  const descr = isWidened ? "<f4" : `<${dtype[0]}${itemBytes}`;
  const axes = shape.map((axis) => `${axis},`).join(" ");
  const fields = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${axes})}`;
  // The data starts at a multiple of 64, after 10 bytes of prefix.
  const header = `${fields.padEnd(Math.ceil((fields.length + 11) / 64) * 64 - 11)}\n`;
  const prefix = [Uint8Array.of(0x93), "NUMPY", Uint8Array.of(1, 0), Uint16Array.of(header.length)];
  return new Blob([...prefix, header, isWidened ? Float32Array.from(values, Number) : bytes]);
}

/** @param {Tensor} tensor */
export function csvOf(tensor) {
  const { rows, columns } = matrixOf(tensor);
  /** @param {number} row */
  const line = (row) =>
    Array.from({ length: columns }, (_, c) => textAt(tensor, row * columns + c));
  return new Blob(Array.from({ length: rows }, (_, row) => `${line(row).join(",")}\n`));
}
