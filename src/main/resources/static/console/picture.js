// An output as a picture: pixels as they are, and any other matrix as a heat map.
/** @import { Tensor } from "./tensors.js" */
import { element } from "./dom.js";
import { encodePng } from "./png.js";
import { extentOf } from "./tensors.js";
import { bounds } from "./units.js";

/** Browsers' canvases end about here. */
const MAX_SIDE = 16384;
const NOT_FINITE = [255, 0, 255];
const RAMP = [
  [20, 24, 82],
  [37, 99, 235],
  [45, 200, 190],
  [253, 240, 120],
];

/** @param {Tensor} tensor */
export function fitsPicture({ shape }) {
  const [height, width, channels = 1] = shape;
  return (
    (shape.length === 2 || shape.length === 3) &&
    channels <= 4 &&
    Math.min(height, width, channels) > 0 &&
    Math.max(height, width) <= MAX_SIDE
  );
}

/**
 * The values that stand for none and for all of a channel: 0 and 1, or 0 and 255, if the data
 * suits them, and else its own extremes.
 *
 * @param {Tensor} tensor
 * @param {number[]} channels
 */
function scaleOf({ dtype, shape, values }, channels) {
  if (dtype === "uint8" || dtype === "uint16") {
    return { low: 0, high: dtype === "uint8" ? 255 : 65535 };
  }
  const extents = channels.map((channel) => extentOf(values, channel, shape[2]));
  const low = Math.min(0, ...extents.map((extent) => extent.low));
  const high = Math.max(1, ...extents.map((extent) => extent.high));
  return { low, high: high > 16 && high < 255 ? 255 : high };
}

/** @param {Tensor} tensor */
function pixels(tensor) {
  const { dtype, values } = tensor;
  const channels = tensor.shape[2] ?? 1;
  const rgb = channels > 2 ? [0, 1, 2] : [0, 0, 0];
  const color = scaleOf(tensor, rgb);
  const alpha = channels % 2 ? null : scaleOf(tensor, [channels - 1]);
  /** @param {number} pixel */
  const colorAt = (pixel) => {
    /** @type {(channel: number, scale: {low: number, high: number}) => number} */
    const at = (channel, { low, high }) =>
      ((Number(values[pixel * channels + channel]) - low) * 255) / (high - low);
    const rgba = [...rgb.map((c) => at(c, color)), alpha ? at(channels - 1, alpha) : 255];
    return rgba.every(Number.isFinite) ? rgba : [...NOT_FINITE, 255];
  };
  const [none, full] = bounds(color.low, color.high);
  const opacity = alpha
    ? ` The last channel is opaque at ${bounds(alpha.low, alpha.high)[1]}.`
    : "";
  const caption = `Black is ${none}, and white is ${full}.${opacity}`;
  return { colorAt, caption: dtype === "uint8" ? "" : caption };
}

/** @param {Tensor} tensor */
function heatMap({ values }) {
  const { low, high } = extentOf(values);
  /** @param {number} pixel */
  const colorAt = (pixel) => {
    const place = ((Number(values[pixel]) - low) / (high - low || 1)) * (RAMP.length - 1);
    if (!Number.isFinite(place)) {
      return [...NOT_FINITE, 255];
    }
    const stop = Math.min(Math.floor(place), RAMP.length - 2);
    const mixed = RAMP[stop].map((from, c) => from + (RAMP[stop + 1][c] - from) * (place - stop));
    return [...mixed, 255];
  };
  const [navy, yellow] = bounds(low, high);
  return { colorAt, caption: low <= high ? `Navy is ${navy}, and yellow is ${yellow}.` : "" };
}

/** @param {Tensor} tensor */
function colorsOf(tensor) {
  return tensor.shape[2] > 1 || tensor.dtype === "uint8" ? pixels(tensor) : heatMap(tensor);
}

/** @param {Tensor} tensor */
export function pngOf(tensor) {
  const [height, width] = tensor.shape;
  return encodePng(width, height, tensor.dtype === "uint16" ? 16 : 8, colorsOf(tensor).colorAt);
}

/** @param {Tensor} tensor */
export function pictureOf(tensor) {
  const [height, width] = tensor.shape;
  const { colorAt, caption } = colorsOf(tensor);
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    image.data.set(colorAt(pixel), pixel * 4);
  }
  const canvas = element("canvas", { width, height, role: "img", ariaLabel: tensor.name });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  canvas.classList.toggle("coarse", Math.max(width, height) < 400);
  canvas.style.setProperty("--aspect", String(width / height));
  const gaps = extentOf(tensor.values).hasGaps ? " Magenta is NaN or infinite." : "";
  return element("figure", {}, canvas, element("figcaption", {}, caption + gaps));
}
