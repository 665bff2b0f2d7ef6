// Turns a draft into the requests that the console sends, or hands out as code.
/** @import { Call } from "./api.js" */
/** @import { Draft, Field, Fields } from "./drafts.js" */
/** @import { Kernel } from "./types.js" */
import { invalid, reading, unlessRefused } from "./api.js";
import { Data } from "./data.js";
import { definesIn, macroIn, parseDefines, parseVaried, withDefines } from "./defines.js";
import { buffersOf } from "./pipelines.js";
import { asObject, lines, parseExpressions, parseList, parseObject } from "./values.js";

/** @typedef {"run" | "check" | "sweep"} Action */

/**
 * @typedef {object} Setup what the page has around a draft
 * @property {Kernel[]} kernels
 * @property {Kernel | null} kernel null for a pipeline
 * @property {string} device
 * @property {Record<string, unknown>} borrowed defines that only the sweep gives
 */

const JSON_LABELS = {
  pipeline: "The pipeline",
  more: "'More fields of the execution'",
  moreSweep: "'More fields of the sweep'",
};

/**
 * @template T
 * @param {Fields} fields
 * @param {Field} field
 * @param {(text: string) => T} parse
 * @returns {T | undefined} undefined for an empty field
 */
function read(fields, field, parse) {
  const text = fields[field].trim();
  return text ? reading({ field }, () => parse(text)) : undefined;
}

/**
 * @param {Fields} fields
 * @param {keyof typeof JSON_LABELS} field
 */
export function readJson(fields, field) {
  return read(fields, field, (text) => parseObject(text, JSON_LABELS[field])) ?? {};
}

/** @param {string} text */
function milliseconds(text) {
  const seconds = Number(text.replace(/\s*s$/, ""));
  if (!(seconds > 0 && Number.isFinite(seconds))) {
    throw invalid(`'${text}' is no time limit. Write the seconds, as in 30 or 0.5.`);
  }
  return Math.ceil(seconds * 1000);
}

/** @param {Record<string, unknown>} object */
function unlessEmpty(object) {
  return Object.values(object).some((value) => value !== undefined) ? object : undefined;
}

/** @param {Fields} fields */
function sweep(fields) {
  const more = readJson(fields, "moreSweep");
  const vary = {
    defines: read(fields, "defines", parseDefines),
    local: read(fields, "locals", (text) => lines(text).map(parseExpressions)),
    device: read(fields, "devices", parseList),
  };
  const search = {
    strategy: fields.strategy || undefined,
    maxVariants: read(fields, "maxVariants", (text) => (/^\d+$/.test(text) ? Number(text) : text)),
    maxMs: read(fields, "maxSeconds", milliseconds),
  };
  return {
    where: read(fields, "where", lines),
    ...more,
    vary: unlessEmpty({ ...vary, ...asObject(more.vary) }),
    search: unlessEmpty({ ...search, ...asObject(more.search) }),
  };
}

/**
 * The values of each define that the sweep varies. A half-typed line must not hold up a run.
 *
 * @param {Fields} fields
 * @returns {[string, unknown[]][]}
 */
function varied(fields) {
  const more = unlessRefused(() => readJson(fields, "moreSweep")) ?? {};
  const listed = [more.variants].flat().map((variant) => asObject(variant).defines);
  const inJson = [asObject(more.vary).defines, ...listed].flatMap((defines) =>
    Object.entries(asObject(defines)),
  );
  const typed = lines(fields.defines).flatMap(
    (line) => unlessRefused(() => [parseVaried(line)]) ?? [],
  );
  return [...typed, ...inJson].map(([name, values]) => [name, [values].flat()]);
}

/**
 * The names that the form's expressions may use.
 *
 * @param {Fields} fields
 */
function namesUsed({ global, local, args, pipeline, more, locals, where }) {
  const texts = [global, local, ...Object.values(args), pipeline, more, locals, where];
  return new Set(texts.join(" ").match(/\b[A-Za-z_]\w*/g));
}

/**
 * Values for the defines that the kernel or its sizes need, and that only the sweep gives: all the
 * first, then all the second, and so on.
 *
 * @param {Fields} fields
 * @returns {Record<string, unknown>[]} at least one choice
 */
export function borrowedDefines(fields) {
  const given = definesIn(fields.options);
  const used = namesUsed(fields);
  const needed = varied(fields).filter(([name, values]) => {
    const { value, isOptional } = /^\w+$/.test(name) ? macroIn(fields.source, name) : { value: 0 };
    const isNeeded = value === undefined && (!isOptional || used.has(name));
    return isNeeded && !Object.hasOwn(given, name) && values.length > 0;
  });
  const length = Math.max(1, ...needed.map(([, values]) => values.length));
  return Array.from({ length }, (_, index) =>
    Object.fromEntries(needed.toReversed().map(([name, all]) => [name, all[index % all.length]])),
  );
}

/**
 * The source's own numbers that sizes name. The server knows only the defines of the options.
 *
 * @param {Fields} fields
 * @param {string[]} known names that have a value already
 */
function ownMacros(fields, known) {
  const defined = [...fields.source.matchAll(/#\s*define\s+(\w+)/g)].map(([, name]) => name);
  const used = namesUsed(fields);
  const wanted = defined.filter((name) => used.has(name) && !known.includes(name));
  const values = wanted.map((name) => [name, macroIn(fields.source, name).value]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

/**
 * @param {Fields} fields
 * @param {string} device
 * @param {Record<string, unknown>} borrowed
 */
function program(fields, device, borrowed) {
  return {
    source: fields.source,
    options: withDefines(fields.options, borrowed) || undefined,
    device: device || undefined,
  };
}

/**
 * @param {Fields} fields
 * @param {string} device
 * @param {Record<string, unknown>} borrowed
 * @returns {Call}
 */
export function buildCall(fields, device, borrowed) {
  const body = { ...program(fields, device, borrowed), headers: readJson(fields, "more").headers };
  return { path: "v1/programs?store=false", body, files: new Map() };
}

/**
 * @param {Draft} draft
 * @param {Setup} setup
 * @param {boolean} isSwept whether the varied defines get their values from the server
 * @returns {Promise<{execution: Record<string, unknown>, data: Data}>}
 */
export async function executionOf({ fields, files }, setup, isSwept = false) {
  const { kernel, kernels, device, borrowed } = setup;
  const more = readJson(fields, "more");
  const pipeline = kernel ? {} : readJson(fields, "pipeline");
  const defines = { ...borrowed, ...definesIn(fields.options) };
  const swept = isSwept ? varied(fields).map(([name]) => name) : [];
  const own = ownMacros(fields, [...Object.keys(defines), ...swept]);
  const lets = { ...own, ...asObject(pipeline.let), ...asObject(more.let) };
  // Data is made once, so its size cannot follow a define that varies.
  const fixed = Object.entries({ ...defines, ...lets }).filter(([name]) => !swept.includes(name));
  const names = Object.fromEntries(fixed);
  const data = kernel
    ? await Data.of(kernel.params, fields.args, files, names)
    : buffersOf(pipeline, kernels, names);
  const work = kernel
    ? {
        kernel: kernel.name,
        global: read(fields, "global", parseExpressions),
        local: read(fields, "local", parseExpressions),
        args: data.values,
      }
    : { ...pipeline, buffers: data.values };
  const execution = {
    ...program(fields, device, isSwept ? {} : borrowed),
    timeoutMs: read(fields, "timeout", milliseconds),
    ...work,
    ...more,
    let: unlessEmpty(lets),
  };
  return { execution, data };
}

/**
 * @param {Action} action
 * @param {Draft} draft
 * @param {Setup} setup
 * @returns {Promise<{call: Call, data: Data}>}
 */
export async function actionCall(action, draft, setup) {
  const { execution, data } = await executionOf(draft, setup, action === "sweep");
  const body =
    action === "sweep"
      ? { execution, ...sweep(draft.fields) }
      : { ...execution, ...(action === "check" && { check: true }) };
  const path = action === "sweep" ? "v1/sweeps" : "v1/executions";
  return { call: { path, body, files: data.files }, data };
}
