// Makes a function's definition of an execution.
/** @import { Call } from "./api.js" */
/** @import { Data } from "./data.js" */
/** @import { Example } from "./examples.js" */
import { isBuffer } from "./data.js";
import { isImage } from "./files.js";
import { Generated } from "./generators.js";
import { asObject, parseExpressions } from "./values.js";

/**
 * @typedef {object} Snapshot
 * @property {Record<string, unknown>} execution
 * @property {Data} data
 * @property {Example | null} example
 */

/**
 * @typedef {object} Offer an argument that callers could send
 * @property {string} name
 * @property {boolean} isTicked
 * @property {string} [shape] an input's axes, or empty for any
 * @property {Record<string, number>} [params] a scalar's default, or those of a vector's parts
 */

const AXIS_NAMES = ["N", "M", "K", "L", "P", "Q", "R", "S"];

/**
 * @param {string} name
 * @param {unknown} value
 */
function paramsOf(name, value) {
  const parts = [value].flat();
  const names = Array.isArray(value) ? [..."xyzw"].map((part) => `${name}_${part}`) : [name];
  return parts.length <= names.length && parts.every((part) => typeof part === "number")
    ? Object.fromEntries(parts.map((part, index) => [names[index], part]))
    : undefined;
}

/**
 * Data is ticked, and zeros are not. Inputs of one shape share their axes' names, so that no call
 * can make one shorter than the other. Where no size follows the data, shapes stay as they are.
 *
 * @param {Snapshot} snapshot
 * @returns {Offer[]}
 */
export function offersOf({ execution, data, example }) {
  const { source, args, buffers, ...sizes } = execution;
  const scalars = data.params
    .filter((param) => !isBuffer(param))
    .map(({ name }) => data.valueOf(name));
  const text = JSON.stringify([sizes, scalars]);
  const follows = /\b(len|shape)\(/.test(text);
  const taken = new Set([...(text.match(/(?<=\W|-D)[A-Z]\b/g) ?? []), ...Object.keys(data.values)]);
  const free = AXIS_NAMES.filter((name) => !taken.has(name));
  /** @type {Map<string, string>} */
  const named = new Map();
  return data.params.flatMap((param) => {
    const { name } = param;
    const value = data.valueOf(name);
    if (!isBuffer(param)) {
      const params = param.space === "private" ? paramsOf(name, value) : undefined;
      return params ? { name, isTicked: true, params } : [];
    }
    const { data: listed, base64, buffer } = asObject(value);
    const hasData =
      value instanceof Generated || Array.isArray(value) || listed || base64 || buffer;
    const isTicked = Boolean(hasData || data.files.has(name));
    const shape = data.shapeOf(name)?.filter(Number.isFinite) ?? [];
    const hasChannels = shape.length > 1 && (param.width > 1 || isImage(param));
    const axes = shape.map((length, axis) => {
      const isChannels = hasChannels && axis === shape.length - 1;
      const key = `${axis} of ${hasChannels ? shape.slice(0, -1) : shape}`;
      if (follows && isTicked && !isChannels && !named.has(key)) {
        named.set(key, free[named.size] ?? `N${named.size}`);
      }
      return isChannels ? length : (named.get(key) ?? length);
    });
    const known = example?.shapes?.[name];
    const fits = known && parseExpressions(known).length === shape.length;
    return /** @type {Offer} */ ({ name, isTicked, shape: fits ? known : axes.join(", ") });
  });
}

/**
 * @param {string} name
 * @param {{description?: string, share?: string[]}} about
 * @param {Snapshot} snapshot
 * @param {Offer[]} offers
 * @returns {Call}
 */
export function publishCall(name, about, { execution, data }, offers) {
  const place = "steps" in execution ? "buffers" : "args";
  const values = { ...asObject(execution[place]) };
  const { files } = data;
  /** @type {Record<string, object>} */
  const inputs = {};
  const params = {};
  for (const offer of offers.filter(({ isTicked }) => isTicked)) {
    if (offer.params) {
      const names = Object.keys(offer.params);
      Object.assign(params, offer.params);
      values[offer.name] = Array.isArray(values[offer.name]) ? names : names[0];
    } else {
      inputs[offer.name] = offer.shape?.trim() ? { shape: parseExpressions(offer.shape) } : {};
      // What is typed beside a file describes it, and holds for a caller's data too.
      values[offer.name] = files.delete(offer.name) ? values[offer.name] : undefined;
    }
  }
  // The server, or the caller, chooses the device.
  const fixed = { ...execution, [place]: values, device: undefined };
  const body = { ...about, inputs, params, execution: fixed };
  return { path: `v1/functions/${encodeURIComponent(name)}`, method: "PUT", body, files };
}
