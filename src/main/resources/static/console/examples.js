// The examples, from the project's folder of that name.
/** @import { Draft, Fields } from "./drafts.js" */
import { send } from "./api.js";
import { fieldsOf, PIPELINE } from "./drafts.js";
import { pretty } from "./pretty.js";

/**
 * @typedef {object} Example
 * @property {string} title
 * @property {string} about
 * @property {string} [source] a file's name
 * @property {string | object} [pipeline] a file's name, or the pipeline itself
 * @property {Record<string, string>} [files] a file's name by argument
 * @property {Partial<Fields>} [fields]
 * @property {Partial<Fields>} [small] what to change so that the simulator can finish it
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
    global: "8",
    args: { x: "range(8)", y: "zeros(8)" },
  },
};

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
export async function loadExample({ source, pipeline, files, fields }) {
  const draft = { fields: fieldsOf(fields ?? {}), files: new Map() };
  if (source) {
    draft.fields.source = await (await file(source)).text();
  }
  if (pipeline) {
    draft.fields.kernel = PIPELINE;
    draft.fields.pipeline = pretty(
      typeof pipeline === "string" ? await (await file(pipeline)).json() : pipeline,
    );
  }
  for (const [argument, name] of Object.entries(files ?? {})) {
    draft.files.set(argument, new File([await (await file(name)).blob()], name));
  }
  return draft;
}

/**
 * The draft at the example's size for the simulator, unless the user has chosen sizes of their own.
 *
 * @param {Example | null} example
 * @param {Draft} draft
 * @returns {Draft | null}
 */
export function shrunk(example, { fields, files }) {
  const { global, more, args } = fieldsOf(example?.fields ?? {});
  const small = example?.small;
  const isAsItCame =
    fields.global === global &&
    fields.more === more &&
    Object.keys(small?.args ?? {}).every((name) => fields.args[name] === args[name]);
  return small && isAsItCame && files.size === 0
    ? { fields: fieldsOf({ ...fields, ...small, args: { ...fields.args, ...small.args } }), files }
    : null;
}
