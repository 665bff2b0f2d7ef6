// An output as lines, one for each column, or as points whose coordinates are its first two columns.
/** @import { Tensor } from "./tensors.js" */
/** @import UPlot from "uplot" */
import { element } from "./dom.js";
import { matrixOf } from "./tensors.js";

/** @type {typeof UPlot} */
const Plot = Reflect.get(window, "uPlot");

// A canvas does not follow the theme, so these suit both.
const COLORS = ["#3b82f6", "#e8790c", "#16a34a", "#d946ef"];
const INK = "#7c8698";
const GRID = { stroke: "#7c869830", width: 1 };
const HEIGHT = 360;

/**
 * @param {Tensor} tensor
 * @param {number} column
 * @param {number} columns
 */
function series({ values }, column, columns) {
  return Array.from({ length: values.length / columns }, (_, row) => {
    const value = Number(values[row * columns + column]);
    return Number.isFinite(value) ? value : null;
  });
}

/** @param {number | null} value */
function label(value) {
  if (value === null) {
    return "–";
  }
  const short = Number(value.toPrecision(7));
  return Math.abs(short) >= 1e7 ? short.toExponential() : String(short);
}

/**
 * @param {string} name
 * @param {UPlot.Series[]} lines
 * @param {UPlot.AlignedData} data
 */
function plot(name, lines, data) {
  const box = element("div", { className: "plot", role: "img", ariaLabel: `A plot of ${name}` });
  /** @type {UPlot.Axis} */
  const axis = { stroke: INK, grid: GRID, ticks: GRID, values: (_, ticks) => ticks.map(label) };
  const chart = new Plot(
    {
      width: 600,
      height: HEIGHT,
      scales: { x: { time: false } },
      axes: [
        { ...axis, space: 70 },
        { ...axis, size: 72 },
      ],
      series: lines.map((line) => ({ ...line, value: (_, value) => label(value) })),
    },
    data,
    box,
  );
  const watcher = new ResizeObserver(() => {
    if (box.isConnected) {
      chart.setSize({ width: box.clientWidth, height: HEIGHT });
    } else {
      watcher.disconnect();
      chart.destroy();
    }
  });
  watcher.observe(box);
  return box;
}

/** @param {Tensor} tensor */
export function linesOf(tensor) {
  const width = matrixOf(tensor).columns;
  const columns = width <= COLORS.length ? width : 1;
  const lines = COLORS.slice(0, columns).map((stroke, column) => ({
    label: columns > 1 ? `${tensor.name}[${column}]` : tensor.name,
    stroke,
    width: 2,
  }));
  const data = lines.map((_, column) => series(tensor, column, columns));
  const indices = data[0].map((_, index) => index);
  return plot(tensor.name, [{ label: "index" }, ...lines], [indices, ...data]);
}

/** @param {Tensor} tensor */
export function scatterOf(tensor) {
  const { columns } = matrixOf(tensor);
  const ys = series(tensor, 1, columns);
  const points = series(tensor, 0, columns)
    .flatMap((x, row) => (x === null ? [] : { x, y: ys[row] }))
    .sort((a, b) => a.x - b.x);
  const dots = { show: true, size: 4, fill: COLORS[0] };
  return plot(
    tensor.name,
    [{ label: "x" }, { label: "y", stroke: COLORS[0], paths: () => null, points: dots }],
    [points.map(({ x }) => x), points.map(({ y }) => y)],
  );
}
