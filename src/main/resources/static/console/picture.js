// An output as a picture: pixels as they are, and any other matrix as a heat map.
/** @import { Tensor } from "./tensors.js" */
import { element } from "./dom.js";
import { rounded } from "./units.js";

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

/** @param {Tensor} tensor */
function pixels({ dtype, shape, values }) {
  const channels = shape[2] ?? 1;
  const scale = dtype === "uint16" ? 1 / 257 : dtype.includes("float") ? 255 : 1;
  /** @param {number} pixel */
  const colorAt = (pixel) => {
    /** @param {number} channel */
    const at = (channel) => Number(values[pixel * channels + channel]) * scale;
    const alpha = channels % 2 ? 255 : at(channels - 1);
    return channels > 2 ? [at(0), at(1), at(2), alpha] : [at(0), at(0), at(0), alpha];
  };
  return { colorAt, caption: "" };
}

/** @param {Tensor} tensor */
function heatMap({ values }) {
  let low = Number.POSITIVE_INFINITY;
  let high = Number.NEGATIVE_INFINITY;
  let hasGaps = false;
  for (let index = 0; index < values.length; index++) {
    const value = Number(values[index]);
    hasGaps ||= !Number.isFinite(value);
    if (Number.isFinite(value)) {
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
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
  const range = low <= high ? `Navy is ${rounded(low)}, and yellow is ${rounded(high)}.` : "";
  return { colorAt, caption: range + (hasGaps ? " Magenta is NaN or infinite." : "") };
}

/** @param {Tensor} tensor */
export function pictureOf(tensor) {
  const [height, width, channels = 1] = tensor.shape;
  const { colorAt, caption } =
    channels > 1 || tensor.dtype === "uint8" ? pixels(tensor) : heatMap(tensor);
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    image.data.set(colorAt(pixel), pixel * 4);
  }
  const canvas = element("canvas", { width, height, role: "img", ariaLabel: tensor.name });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  canvas.classList.toggle("coarse", Math.max(width, height) < 400);
  canvas.style.setProperty("--aspect", String(width / height));
  return { canvas, figure: element("figure", {}, canvas, element("figcaption", {}, caption)) };
}
