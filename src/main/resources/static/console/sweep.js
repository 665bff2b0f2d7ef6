// A sweep as a bar chart, fastest correct variant first.
/** @import { Sweep, Trial } from "./types.js" */
/** @import { Wording } from "./wording.js" */
import { element } from "./dom.js";
import { count, duration } from "./units.js";
import { reword } from "./wording.js";

/** @param {Trial} trial */
export function nameOf({ variant }) {
  const { defines, ...others } = variant;
  /** @param {unknown} value */
  const text = (value) =>
    Array.isArray(value)
      ? value.join("×")
      : typeof value === "string"
        ? value
        : JSON.stringify(value);
  const parts = [
    ...Object.entries(defines ?? {}).map(([name, value]) => `${name}=${text(value)}`),
    ...Object.entries(others).map(([name, value]) => `${name} ${text(value)}`),
  ];
  return parts.join(" ") || "as written";
}

/**
 * @param {Trial} trial
 * @param {number} longest the median that fills the chart's width
 */
function barOf({ kernelUs }, longest) {
  const track = element("div", { className: "track" });
  if (kernelUs) {
    /** @param {number} micros */
    const percent = (micros) => `${Math.min(100, (100 * micros) / longest)}%`;
    track.style.setProperty("--min", percent(kernelUs.min));
    track.style.setProperty("--median", percent(kernelUs.median));
    track.style.setProperty("--max", percent(kernelUs.max));
    track.title = `${duration(kernelUs.min)} to ${duration(kernelUs.max)}`;
    track.append(element("span"), element("i", { className: kernelUs.max > longest ? "cut" : "" }));
  }
  return track;
}

/**
 * @param {Trial} trial
 * @param {Wording} wording
 */
function faultOf({ status, error, mismatch }, wording) {
  const detail = error
    ? reword(error.detail, wording)
    : (mismatch ?? "there is no reference to compare it with");
  return status === "ok" ? [] : [element("p", {}, element("b", {}, `${status}: `), detail)];
}

/** @param {Sweep} sweep */
function captionOf({ reference, referenceIndex, results }) {
  const variant = results.find((trial) => trial.index === referenceIndex);
  const other = reference === "expect" ? "the expected values" : "those of the kernel as written";
  const basis = variant ? `those of ${nameOf(variant)}` : other;
  return reference ? `Whiskers span the runs. Outputs were compared with ${basis}.` : "";
}

/** @param {Sweep} sweep */
export function summaryOf({ best, results, space }) {
  const correct = results.filter((trial) => trial.status === "ok").length;
  const valid = space.valid === null ? "" : `, of which the constraints allow ${space.valid}`;
  const all = ` There are ${count(space.points, "combination")}${space.valid === space.points ? "" : valid}.`;
  const tally = `${correct} of ${count(results.length, "variant")} correct.${results.length < space.points ? all : ""}`;
  return best?.kernelUs
    ? `Best: ${nameOf(best)}, in ${duration(best.kernelUs.median)}. ${tally}`
    : tally;
}

/**
 * @param {Sweep} sweep
 * @param {Wording} wording
 */
export function chartOf(sweep, wording) {
  const { best, results } = sweep;
  const longest = 1.1 * Math.max(...results.map((trial) => trial.kernelUs?.median ?? 0));
  const fastest = best?.kernelUs?.median;
  const rows = results.map((trial) => {
    const median = trial.kernelUs?.median;
    const ratio = median && fastest && trial.status === "ok" ? (median / fastest).toFixed(2) : "";
    return element(
      "tr",
      { className: trial.index === best?.index ? "best" : trial.status },
      element("th", { scope: "row" }, nameOf(trial)),
      element("td", {}, barOf(trial, longest), ...faultOf(trial, wording)),
      element("td", {}, median === undefined ? "" : duration(median)),
      element("td", {}, ratio && `${ratio}×`),
    );
  });
  const titles = ["Variant", "Kernel time", "Median", "vs. best"];
  return element(
    "table",
    { className: "sweep" },
    element("caption", {}, captionOf(sweep)),
    element("thead", {}, element("tr", {}, ...titles.map((title) => element("th", {}, title)))),
    element("tbody", {}, ...rows),
  );
}
