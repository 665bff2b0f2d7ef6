// The examples, from the project's folder of that name.
/** @import { Data } from "./data.js" */
/** @import { Draft, Fields } from "./drafts.js" */
import { send } from "./api.js";
import { fieldsOf, PIPELINE } from "./drafts.js";
import { pretty } from "./pretty.js";
import { parseExpressions, splitItems } from "./values.js";

/**
 * @typedef {object} Example
 * @property {string} title
 * @property {string} about
 * @property {string} [source] a file's name
 * @property {string | object} [pipeline] a file's name, or the pipeline itself
 * @property {object} [buffers] data for a pipeline that leaves it to the caller
 * @property {Record<string, string>} [files] a file's name by argument
 * @property {Partial<Fields>} [fields]
 * @property {Partial<Fields>} [small] what to change so that the simulator can finish it
 * @property {Record<string, string>} [shapes] the axes of its inputs as a function
 * @property {string} [view] how to show its outputs at first
 */

/** @type {Example} */
const SCRATCH = {
  title: "My kernel",
  about: "Write one here, or drop a .cl file on the editor.",
  fields: {
    source: `kernel void square(global const float* x, global float* y) {
  size_t i = get_global_id(0);
  y[i] = x[i] * x[i];
}
`,
    global: "len(x)",
    args: { x: "range(8)", y: "zeros(len(x))" },
  },
};

/** The time of an example's own files, which tells them from a user's of the same name. */
const SERVED = { lastModified: 0 };

/** @param {string} name */
function file(name) {
  // These need no key, so a mistyped one must not stand in their way.
  return send(`examples/${name}`, {}, "");
}

/** @returns {Promise<Example[]>} */
export async function listExamples() {
  return [...(await (await file("console.json")).json()), SCRATCH];
}

/**
 * @param {Example} example
 * @returns {Promise<Draft>}
 */
export async function loadExample({ source, pipeline, buffers, files, fields }) {
  const draft = { fields: fieldsOf(fields ?? {}), files: new Map() };
  if (source) {
    draft.fields.source = await (await file(source)).text();
  }
  if (pipeline) {
    draft.fields.kernel = PIPELINE;
    const request = typeof pipeline === "string" ? await (await file(pipeline)).json() : pipeline;
    draft.fields.pipeline = pretty({ ...request, buffers: { ...request.buffers, ...buffers } });
  }
  for (const [argument, name] of Object.entries(files ?? {})) {
    draft.files.set(argument, new File([await (await file(name)).blob()], name, SERVED));
  }
  return draft;
}

/**
 * Where the server has this file, if it came with the example.
 *
 * @param {Example | null} example
 * @param {File} given
 */
export function servedAt(example, { name, lastModified }) {
  return lastModified === SERVED.lastModified && Object.values(example?.files ?? {}).includes(name)
    ? `examples/${name}`
    : undefined;
}

/**
 * Rounds up each axis that is a global size, so that the user's local size divides it.
 *
 * @param {Fields} fields changed in place
 * @param {number[]} local
 */
function fitGroups({ global, args }, local) {
  splitItems(global).forEach((item, dimension) => {
    const [, name, axis] = item.match(/^shape\((\w+), (\d)\)$/) ?? [];
    const group = local[dimension];
    if (name && group > 0) {
      let place = 0;
      args[name] = args[name].replace(/\d+/g, (length) =>
        place++ === Number(axis) ? String(Math.ceil(Number(length) / group) * group) : length,
      );
    }
  });
}

/**
 * The draft at the example's size for the simulator, unless the user has chosen sizes of their own.
 *
 * @param {Example | null} example
 * @param {Draft} draft
 * @param {Data} data
 * @returns {{draft: Draft, changes: string} | null}
 */
export function shrunk(example, { fields, files }, data) {
  const { global, more, args } = fieldsOf(example?.fields ?? {});
  const small = example?.small;
  const names = Object.keys(small?.args ?? {});
  const isAsItCame =
    fields.global === global &&
    (!small?.more || fields.more === more) &&
    names.every((name) => fields.args[name] === args[name]);
  const [items, local] = [fields.global, fields.local].map((size) =>
    parseExpressions(size).map((each) => data.evaluate(each, true)),
  );
  // A local size that fails is refused at once, and should be so with the sizes that the user sees.
  const isRefused =
    local.length > 0 && (local.length !== items.length || items.some((n, d) => n % local[d] > 0));
  if (!small || !isAsItCame || isRefused || files.size > 0) {
    return null;
  }
  const smaller = fieldsOf({ ...fields, ...small, args: { ...fields.args, ...small.args } });
  fitGroups(smaller, local);
  const changes = [...names.map((name) => `${name} = ${smaller.args[name]}`), small.more ?? []];
  return { draft: { fields: smaller, files }, changes: changes.flat().join(", ") };
}
