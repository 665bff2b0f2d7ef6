// One output, with its views and downloads.
/** @import { Tensor } from "./tensors.js" */
import { button, element, press } from "./dom.js";
import { csvOf, download, npyOf } from "./downloads.js";
import { fitsPicture, pictureOf, pngOf } from "./picture.js";
import { linesOf, scatterOf } from "./plot.js";
import { tableOf } from "./table.js";

/** Beyond this, a plot or a CSV file would freeze the page. */
const MAX_SLOW_VALUES = 1 << 22;

/** @param {Tensor} tensor */
function viewsOf(tensor) {
  const { shape, values } = tensor;
  /** @type {Map<string, () => HTMLElement>} */
  const views = new Map([["Table", () => tableOf(tensor)]]);
  if (values.length > 1 && values.length <= MAX_SLOW_VALUES) {
    views.set("Plot", () => linesOf(tensor));
    if (shape.length === 2 && shape[1] >= 2 && shape[1] <= 4) {
      views.set("Scatter", () => scatterOf(tensor));
    }
  }
  if (fitsPicture(tensor)) {
    views.set("Picture", () => pictureOf(tensor));
  }
  return views;
}

/** @param {Tensor} tensor */
function bestView(tensor) {
  if (fitsPicture(tensor) && Math.min(tensor.shape[0], tensor.shape[1]) > 16) {
    return "Picture";
  }
  return tensor.shape.length === 1 && tensor.values.length > 32 ? "Plot" : "Table";
}

/** @param {Tensor} tensor */
function downloadsOf(tensor) {
  const { name } = tensor;
  const buttons = [button("npy", () => download(`${name}.npy`, npyOf(tensor)))];
  if (tensor.values.length <= MAX_SLOW_VALUES) {
    buttons.push(button("CSV", () => download(`${name}.csv`, csvOf(tensor))));
  }
  if (fitsPicture(tensor)) {
    buttons.push(button("PNG", async () => download(`${name}.png`, await pngOf(tensor))));
  }
  const group = { className: "downloads", role: "group", ariaLabel: `Download ${name}` };
  return element("div", group, "Download", ...buttons);
}

/**
 * @param {string} id
 * @param {Tensor} tensor
 * @param {string | undefined} wanted a view to start with, if it suits the tensor
 * @param {(view: string) => void} onChoice
 */
export function outputOf(id, tensor, wanted, onChoice) {
  const views = viewsOf(tensor);
  const body = element("div");
  const tabs = element("div", { className: "tabs", role: "group", ariaLabel: "View" });
  /** @param {string} view */
  const show = (view) => {
    press(tabs, view);
    body.replaceChildren(views.get(view)?.() ?? "");
  };
  for (const view of views.keys()) {
    tabs.append(
      button(view, () => {
        show(view);
        onChoice(view);
      }),
    );
  }
  show([wanted ?? "", bestView(tensor)].find((view) => views.has(view)) ?? "Table");
  const header = element(
    "header",
    {},
    element("h3", {}, tensor.name),
    element("code", { className: "muted" }, `${tensor.dtype} [${tensor.shape.join(", ")}]`),
    tabs,
    downloadsOf(tensor),
  );
  return element("article", { className: "output", id }, header, body);
}
