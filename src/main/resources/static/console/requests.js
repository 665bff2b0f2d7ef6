// Turns a draft into the requests that the console sends, or hands out as code.
/** @import { Call } from "./api.js" */
/** @import { Draft, Fields } from "./drafts.js" */
/** @import { Kernel } from "./types.js" */
import { invalid, parseArgument, parseGenerator, parseList, parseObject } from "./values.js";

/** @typedef {"run" | "check" | "sweep"} Action */

/** @param {string} text */
function optionalList(text) {
  return text.trim() ? parseList(text) : undefined;
}

/** @param {string} text a size, which in a sweep may hold formulas such as `1024 / TILE` */
function workSize(text) {
  return /[/*]/.test(text) ? text.split(",").map((axis) => axis.trim()) : optionalList(text);
}

/** @param {string} text */
function lines(text) {
  return text.split("\n").filter((line) => line.trim());
}

/** @param {Fields} fields */
function more(fields) {
  return parseObject(fields.more, "'More fields of the execution'");
}

/**
 * @param {Fields} fields
 * @param {string} device
 */
function program(fields, device) {
  return {
    source: fields.source,
    options: fields.options.trim() || undefined,
    device: device || undefined,
  };
}

/**
 * @param {Fields} fields
 * @param {string} device
 * @returns {Call}
 */
export function buildCall(fields, device) {
  const body = { ...program(fields, device), headers: more(fields).headers };
  return { path: "v1/programs?store=false", body, files: new Map() };
}

/**
 * @param {Fields} fields
 * @param {Kernel} kernel
 */
function launch(fields, kernel) {
  const args = kernel.params
    .filter((param) => fields.args[param.name]?.trim())
    .map((param) => [param.name, parseArgument(fields.args[param.name], param)]);
  return {
    kernel: kernel.name,
    global: workSize(fields.global),
    local: workSize(fields.local),
    args: Object.fromEntries(args),
  };
}

/** @param {Fields} fields */
function pipeline(fields) {
  const given = parseObject(fields.pipeline, "The pipeline");
  const buffers = Object.entries(given.buffers ?? {}).map(([name, value]) => [
    name,
    (typeof value === "string" && parseGenerator(value, name, false)) || value,
  ]);
  return { ...given, buffers: Object.fromEntries(buffers) };
}

/** @param {string} line */
function define(line) {
  const [, name, values] = line.match(/^\s*(?:-D\s*)?(\w+)\s*[=:](.*\S.*)$/) ?? [];
  if (!name) {
    throw invalid(`'${line}' is no define to vary. Write it like TILE = 4, 8, 16.`);
  }
  // Only plain integers become numbers: to the compiler, 1.0f is not 1.
  const words = values.split(",").map((word) => word.trim());
  return [name, words.map((word) => (/^(0|-?[1-9]\d{0,14})$/.test(word) ? Number(word) : word))];
}

/** @param {Fields} fields */
function sweep(fields) {
  const defines = lines(fields.defines).map(define);
  const locals = lines(fields.locals).map(workSize);
  const vary = {
    defines: defines.length ? Object.fromEntries(defines) : undefined,
    local: locals.length ? locals : undefined,
    device: optionalList(fields.devices),
  };
  return {
    vary: Object.values(vary).some(Boolean) ? vary : undefined,
    ...parseObject(fields.moreSweep, "'More fields of the sweep'"),
  };
}

/**
 * @param {Action} action
 * @param {Draft} draft
 * @param {Kernel | null} kernel null for a pipeline
 * @param {string} device
 * @returns {Call}
 */
export function actionCall(action, { fields, files }, kernel, device) {
  const execution = {
    ...program(fields, device),
    ...(kernel ? launch(fields, kernel) : pipeline(fields)),
    ...more(fields),
    ...(action === "check" && { check: true }),
  };
  const used = new Map(
    [...files].filter(([name]) => kernel?.params.some((param) => param.name === name)),
  );
  return action === "sweep"
    ? { path: "v1/sweeps", body: { execution, ...sweep(fields) }, files: used }
    : { path: "v1/executions", body: execution, files: used };
}
