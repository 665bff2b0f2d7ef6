// Files that users drop: taking them in, and what they hold.
/** @import { Param } from "./types.js" */
import { invalid, unlessRefused } from "./api.js";
import { parseJson } from "./values.js";

/**
 * @typedef {object} Layout as much as is known of it
 * @property {string} [dtype]
 * @property {number[]} [shape]
 * @property {unknown} [json] the value of a JSON file
 * @property {boolean} [isPicture]
 */

const HEAD_BYTES = 1 << 18;
const MAX_JSON_BYTES = 1 << 24;
const NPY_KINDS = new Map(Object.entries({ f: "float", i: "int", u: "uint", c: "complex" }));
/** By the color type in a PNG's header. */
const PNG_CHANNELS = [1, 0, 3, 3, 2, 0, 4];

/** @type {WeakMap<File, File>} */
const originals = new WeakMap();
/** @type {WeakMap<File, Promise<Layout>>} */
const layouts = new WeakMap();

/** @param {File} file */
function unreadable({ name }) {
  return invalid(`${name} cannot be read. It may be a folder, or have changed just now.`);
}

/**
 * A copy, because the browser refuses to read a file once it has changed on disk.
 *
 * @param {File} file
 */
export async function copyOf(file) {
  const content = await new Response(file.stream()).blob().catch(() => {
    throw unreadable(file);
  });
  const copy = new File([content], file.name);
  originals.set(copy, file);
  return copy;
}

/**
 * A warning for each copy whose original has changed, as far as this tab knows it.
 *
 * @param {Iterable<File>} copies
 */
export async function staleCopies(copies) {
  const warnings = [...copies].map(async (copy) => {
    try {
      await originals.get(copy)?.slice(0, 1).arrayBuffer();
      return [];
    } catch {
      return `${copy.name} has changed on disk. This used it as it was when it was dropped: drop it again for its new contents.`;
    }
  });
  return (await Promise.all(warnings)).flat();
}

/** @param {File} file */
export async function readSource(file) {
  const text = await file.text().catch(() => {
    throw unreadable(file);
  });
  const isText = !/[\0\uFFFD]/.test(text);
  // A request's JSON has its kernel in quotes.
  const hasKernel = /^[^"\n]*kernel\b[^;{"]*\bvoid\b/m.test(text);
  if (!isText || !(hasKernel || /\.(cl|c|h)$/i.test(file.name))) {
    throw invalid(
      `${file.name} is not OpenCL C in UTF-8, so the source stays as it is. Drop data on an argument.`,
    );
  }
  return text;
}

/**
 * @param {string} head
 * @returns {Layout}
 */
function npyLayout(head) {
  const [, kind, bytes] = head.match(/'descr':\s*'[<>|=]?(\w)(\d+)'/) ?? [];
  const [, axes] = head.match(/'shape':\s*\(([^)]*)\)/) ?? [];
  const name = NPY_KINDS.get(kind);
  const other = kind === "b" ? "bool" : "records";
  return {
    dtype: name ? name + Number(bytes) * 8 : other,
    shape: axes?.match(/\d+/g)?.map(Number) ?? [],
  };
}

/** @param {Uint8Array} head */
function jpegChannels(head) {
  let at = 2;
  // Each segment has a marker and its length. C0 to C2 start the frame.
  while (at < head.length && (head[at + 1] < 0xc0 || head[at + 1] > 0xc2)) {
    at += 2 + head[at + 2] * 256 + head[at + 3];
  }
  return head[at + 9] ?? 3;
}

/**
 * @param {File} file
 * @returns {Promise<Layout>}
 */
async function inspect(file) {
  if (/\.json$/i.test(file.name) && file.size <= MAX_JSON_BYTES) {
    const text = await file.text();
    return { json: unlessRefused(() => parseJson(text, file.name)) };
  }
  if (/\.(bin|raw)$/i.test(file.name)) {
    return { dtype: "bytes" };
  }
  const head = new Uint8Array(await file.slice(0, HEAD_BYTES).arrayBuffer());
  const text = new TextDecoder("latin1").decode(head);
  if (text.startsWith("NUMPY", 1)) {
    return npyLayout(text);
  }
  const isPng = text.startsWith("PNG", 1);
  if (!isPng && !text.startsWith("\xff\xd8")) {
    return {};
  }
  // This turns it by its EXIF orientation, as the server does.
  const picture = await createImageBitmap(file);
  const hasClearColor = /tRNS.*IDAT/s.test(text.slice(0, text.indexOf("IDAT") + 4));
  const channels = isPng ? PNG_CHANNELS[head[25]] + Number(hasClearColor) : jpegChannels(head);
  const shape = [picture.height, picture.width, channels];
  picture.close();
  return { dtype: isPng && head[24] === 16 ? "uint16" : "uint8", shape, isPicture: true };
}

/** @param {Param} param */
export function isImage({ type }) {
  return type.startsWith("image");
}

/**
 * What a file holds, as this parameter gets it. The server judges a file that is not understood.
 *
 * @param {File} file
 * @param {Param} param
 * @returns {Promise<Layout>}
 */
export async function layoutOf(file, param) {
  const inspection = layouts.get(file) ?? inspect(file).catch(() => /** @type {Layout} */ ({}));
  layouts.set(file, inspection);
  const layout = await inspection;
  const channels = isImage(param) ? 4 : param.width;
  return layout.isPicture && layout.shape && channels > 2
    ? { ...layout, shape: layout.shape.with(2, channels) }
    : layout;
}
