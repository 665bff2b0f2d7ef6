// A sweep's winner, as changes to the form.
/** @import { Fields } from "./drafts.js" */
/** @import { Kernel, Trial } from "./types.js" */
import { withDefines } from "./defines.js";
import { pretty } from "./pretty.js";
import { readJson } from "./requests.js";
import { textOf } from "./values.js";

/**
 * @param {Trial} best
 * @param {Fields} fields
 * @param {Kernel | null} kernel null for a pipeline
 * @returns {Partial<Fields>}
 */
export function changesFor({ variant, execution }, fields, kernel) {
  const { defines = {}, global, local, args = {} } = variant;
  const named = Object.entries(args).map(([key, value]) => [
    Array.isArray(args) ? kernel?.params[Number(key)].name : key,
    textOf(value),
  ]);
  const steps = execution?.steps;
  return {
    options: withDefines(fields.options, defines),
    ...(global !== undefined && { global: textOf(global) }),
    ...(local !== undefined && { local: textOf(local) }),
    ...(kernel && { args: Object.fromEntries(named) }),
    ...(steps !== undefined && { pipeline: pretty({ ...readJson(fields, "pipeline"), steps }) }),
  };
}
