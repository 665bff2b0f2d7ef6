// The server's messages name the fields of a request. These name the page's controls instead.
/** @import { Field, Fields } from "./drafts.js" */
/** @import { Problem } from "./types.js" */
import { PIPELINE } from "./drafts.js";

/** @typedef {[RegExp, string][]} Wording replacements, in order */

/** @type {Wording} */
export const API_WORDS = [
  [/needs a key\. Send a valid one as .*/, "needs a key. Enter your key at the top of the page."],
  [/Send a valid one as .*/, "Correct it at the top of the page."],
];

/** @type {Wording} */
export const CALL_WORDS = [
  ...API_WORDS,
  [/Add it to 'args'/g, "Give it a value"],
  [/, or raise 'timeoutMs'| The usual cause is an index .*/g, ""],
];

/** @type {Wording} In a pipeline's JSON, the steps do have the API's names. */
export const PIPELINE_WORDS = [
  ...API_WORDS,
  [/send it again with "check": true/g, "press Check"],
  [/See 'findings' for/g, "See below for"],
  [/'timeoutMs'/g, "Time limit (under More)"],
  [/Or sample them with "search": \{.*?\}/g, "Or sample them with Most variants"],
  [/with "search": \{.*?\}/g, "with Most variants"],
  [/Define it in 'let', or with -D in 'options'/g, "Define it with -D in Build options"],
  [/(?<![Aa]rgument )'options'/g, "Build options"],
  [/(?<![Aa]rgument )'where'/g, "Constraints"],
  [/'maxVariants'/g, "Most variants"],
  [/'maxMs'/g, "Most seconds"],
  [/'vary'/g, "What a sweep varies"],
  [/'(expect|tolerance|runs)'/g, `"$1" (in More fields of the sweep)`],
  [/\b(in|raise) '(headers|outputs|let)'/g, `$1 "$2" (under More)`],
];

/** @type {Wording} */
export const LAUNCH_WORDS = [
  ...PIPELINE_WORDS,
  [/Add it to 'args'/g, "Give it a value"],
  [/ in 'args' beside/g, " in its field beside"],
  [/'global'/g, "Global size"],
  [/'local' and 'offset' need as many, but one is/g, "Local size needs as many, but is"],
  [/'local'/g, "Local size"],
];

/** @type {Wording} Where only a sweep gives a define, that is no fault to warn of. */
export const BORROWING_WORDS = [[/^The unvaried execution does not run.*/s, ""]];

/**
 * @param {string} text
 * @param {Wording} wording
 */
export function reword(text, wording) {
  return wording.reduce((worded, [from, to]) => worded.replace(from, to), text);
}

/** @type {Record<string, Field>} By the request's field, where the control has another name. */
const CONTROLS = {
  timeoutMs: "timeout",
  maxMs: "maxSeconds",
  vary: "defines",
  device: "devices",
  search: "strategy",
};

/**
 * The control that a problem is about, other than an argument's.
 *
 * @param {Problem} problem
 * @param {Fields} fields
 * @returns {string | undefined}
 */
export function fieldAtFault({ code, detail, field, argument, diagnostics }, fields) {
  if (diagnostics?.some(({ file }) => file === "options")) {
    return "options";
  }
  const isGroup = fields.local.trim() && /local/.test(detail);
  const named = field ?? (code === "invalid-work-size" ? (isGroup ? "local" : "global") : "");
  const holder = /** @type {const} */ (["more", "moreSweep"]).find(
    (json) => named && fields[json].includes(`"${named}"`),
  );
  const isStep = argument || /^(global|local|offset|args|kernel|buffers|steps|let)$/.test(named);
  if (fields.kernel === PIPELINE && !holder && (isStep || fields.pipeline.includes(`"${named}"`))) {
    return "pipeline";
  }
  return holder ?? (Object.hasOwn(CONTROLS, named) ? CONTROLS[named] : named);
}
