// An output as a table, a page at a time.
/** @import { Tensor } from "./tensors.js" */
import { element } from "./dom.js";
import { matrixOf, textAt } from "./tensors.js";

const PAGE_ROWS = 100;
const PAGE_COLUMNS = 32;

/**
 * A field that says where a page starts, and is hidden if there is only one page.
 *
 * @param {string} noun
 * @param {number} total
 * @param {number} page
 */
function pager(noun, total, page) {
  const input = element("input", { type: "number", min: "0", step: String(page), value: "0" });
  input.max = String(total - 1);
  const text = `of ${total.toLocaleString("en")}`;
  return {
    label: element("label", { hidden: total <= page }, `From ${noun}`, input, text),
    indices() {
      const first = Math.max(0, Math.min(total - 1, Math.floor(Number(input.value))));
      return Array.from({ length: Math.min(page, total - first) }, (_, i) => first + i);
    },
  };
}

/**
 * @param {number[]} axes
 * @param {number} row
 */
function coordinates(axes, row) {
  let rest = row;
  const reversed = axes.toReversed().map((axis) => {
    const place = rest % axis;
    rest = Math.floor(rest / axis);
    return place;
  });
  return reversed.reverse().join(", ");
}

/** @param {Tensor} tensor */
export function tableOf(tensor) {
  const { rows, columns } = matrixOf(tensor);
  const axes = tensor.shape.length > 1 ? tensor.shape.slice(0, -1) : [rows];
  const down = pager("row", rows, PAGE_ROWS);
  const across = pager("column", columns, PAGE_COLUMNS);
  const table = element("table", { className: "values", ariaLabel: tensor.name });
  const fill = () => {
    const shown = across.indices();
    const titles = ["index", ...(tensor.shape.length > 1 ? shown.map(String) : [tensor.name])];
    const body = down.indices().map((row) => {
      const cells = shown.map((c) => element("td", {}, textAt(tensor, row * columns + c)));
      return element("tr", {}, element("th", { scope: "row" }, coordinates(axes, row)), ...cells);
    });
    const head = element("tr", {}, ...titles.map((title) => element("th", {}, title)));
    table.replaceChildren(element("thead", {}, head), element("tbody", {}, ...body));
  };
  fill();
  return element(
    "div",
    {},
    element("div", { className: "scroller", tabIndex: 0 }, table),
    element("div", { className: "pager", oninput: fill }, down.label, across.label),
  );
}
