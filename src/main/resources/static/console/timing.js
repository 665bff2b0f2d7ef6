// A bar of where an execution's time went.
import { element } from "./dom.js";
import { duration } from "./units.js";

const PHASES = ["queue", "build", "upload", "kernel", "download"];

/** @param {Record<string, number>} timing */
export function timingOf(timing) {
  const parts = PHASES.map((name) => ({ name, micros: timing[`${name}Us`] }));
  const named = parts.reduce((sum, part) => sum + part.micros, 0);
  parts.push({ name: "other", micros: Math.max(0, timing.totalUs - named) });
  const bar = element("div", { className: "bar" });
  const legend = element("ul", { ariaLabel: "Where the time went" });
  for (const { name, micros } of parts.filter((part) => part.micros > 0)) {
    const slice = element("span", { className: name, title: name });
    slice.style.flexGrow = String(micros);
    bar.append(slice);
    legend.append(
      element("li", { className: name }, `${name} `, element("b", {}, duration(micros))),
    );
  }
  return element("div", { className: "timing" }, bar, legend);
}
