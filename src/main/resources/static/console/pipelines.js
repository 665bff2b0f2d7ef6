// A pipeline's buffers, which take the same text as a launch's arguments.
/** @import { Kernel, Param } from "./types.js" */
import { Data } from "./data.js";
import { asObject } from "./values.js";

/** @type {Omit<Param, "name">} */
const FLOATS = {
  type: "float*",
  declaredType: "float*",
  size: 4,
  space: "global",
  const: false,
  dtype: "float32",
  width: 1,
};

/**
 * A buffer that is no kernel's parameter, as if it were one.
 *
 * @param {string} name
 * @param {Partial<Param>} [known]
 * @returns {Param}
 */
export function bufferParam(name, known) {
  return { ...FLOATS, ...known, name };
}

/**
 * Each use of a named buffer as an argument, in order.
 *
 * @param {unknown} steps
 * @param {Kernel[]} kernels
 * @returns {{buffer: unknown, param: Param | undefined}[]}
 */
function bindings(steps, kernels) {
  return (Array.isArray(steps) ? steps : []).map(asObject).flatMap((step) => {
    const params = (kernels.find(({ name }) => name === step.kernel) ?? kernels.at(0))?.params;
    const own = Object.entries(step.args ?? {}).map(([key, value]) => ({
      buffer: asObject(value).buffer,
      param: params?.find(({ name }, index) => key === name || key === String(index)),
    }));
    return [...own, ...bindings(step.steps, kernels)];
  });
}

/**
 * A buffer has the type of the first parameter that it is bound to, as on the server.
 *
 * @param {Record<string, unknown>} pipeline
 * @param {Kernel[]} kernels
 * @param {Record<string, unknown>} names
 */
export function buffersOf(pipeline, kernels, names) {
  const bound = bindings(pipeline.steps, kernels);
  const entries = Object.entries(asObject(pipeline.buffers)).map(([name, given]) => ({
    param: bufferParam(name, bound.find(({ buffer, param }) => buffer === name && param)?.param),
    given,
  }));
  return new Data(entries, names);
}
