// An output as lines, one for each column, or as points whose coordinates are its first two columns.
/** @import { Tensor } from "./tensors.js" */
/** @import UPlot from "uplot" */
import { Axis } from "./axis.js";
import { element } from "./dom.js";
import { matrixOf, textAt } from "./tensors.js";

/** @type {typeof UPlot} */
const Plot = Reflect.get(window, "uPlot");

// A canvas does not follow the theme, so these suit both.
const COLORS = ["#3b82f6", "#e8790c", "#16a34a", "#d946ef"];
const INK = "#7c8698";
const GRID = { stroke: "#7c869830", width: 1 };
const HEIGHT = 360;
const DIGIT_WIDTH = 7.7;

/** @param {string[] | null} labels */
function widthOf(labels) {
  return DIGIT_WIDTH * Math.max(0, ...(labels ?? []).map((label) => label.length));
}

/**
 * @param {Axis} axis
 * @param {(chart: UPlot, low: number, high: number) => number} room for so many ticks
 * @returns {UPlot.Axis}
 */
function ticked(axis, room) {
  /** @type {{place: number, label: string}[]} */
  let ticks = [];
  return {
    stroke: INK,
    grid: GRID,
    ticks: GRID,
    splits: (chart, _, low, high) => {
      ticks = axis.ticks(low, high, room(chart, low, high));
      return ticks.map(({ place }) => place);
    },
    values: () => ticks.map(({ label }) => label),
  };
}

/**
 * @param {string} name
 * @param {{x: Axis, y: Axis}} axes
 * @param {UPlot.Series[]} lines
 * @param {(number | null)[][]} places
 */
function plot(name, { x, y }, lines, places) {
  const box = element("div", { className: "plot", role: "img", ariaLabel: `A plot of ${name}` });
  /** @type {(low: number, high: number) => number} */
  const labelWidth = (low, high) => widthOf(x.ticks(low, high, 10).map(({ label }) => label));
  /** @type {Parameters<typeof ticked>[1]} */
  const across = (chart, low, high) =>
    chart.bbox.width / Plot.pxRatio / Math.max(70, labelWidth(low, high) + 20);
  const chart = new Plot(
    {
      width: 600,
      height: HEIGHT,
      padding: [12, labelWidth(0, 1) / 2 + 8, 0, 0],
      scales: { x: { time: false } },
      axes: [
        ticked(x, across),
        { ...ticked(y, () => 8), size: (_, labels) => Math.max(48, widthOf(labels) + 20) },
      ],
      series: lines,
    },
    /** @type {UPlot.AlignedData} */ (places),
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

/**
 * What the legend says of the point under the pointer.
 *
 * @param {(point: number) => string} text
 * @returns {UPlot.Series.Value}
 */
function legend(text) {
  return (_chart, _place, _series, point) => (point === null ? "–" : text(point));
}

/** @param {Tensor} tensor */
export function linesOf(tensor) {
  const { name, values } = tensor;
  const width = matrixOf(tensor).columns;
  const columns = width <= COLORS.length ? width : 1;
  const rows = Array.from({ length: values.length / columns }, (_, row) => row);
  const axes = { x: new Axis(rows, true), y: new Axis(values, tensor.dtype.includes("int")) };
  const lines = COLORS.slice(0, columns).map((stroke, column) => ({
    label: columns > 1 ? `${name}[${column}]` : name,
    stroke,
    width: 2,
    value: legend((row) => textAt(tensor, row * columns + column)),
  }));
  const data = lines.map((_, c) => rows.map((row) => axes.y.place(values[row * columns + c])));
  const index = { label: "index", value: legend(String) };
  return plot(name, axes, [index, ...lines], [rows.map((row) => axes.x.place(row)), ...data]);
}

/** @param {Tensor} tensor */
export function scatterOf(tensor) {
  const { name, values } = tensor;
  const { rows, columns } = matrixOf(tensor);
  const starts = Array.from({ length: rows }, (_, row) => row * columns)
    .filter((start) => Number.isFinite(Number(values[start])))
    .sort((a, b) => Number(values[a] > values[b]) - Number(values[a] < values[b]));
  const [x, y] = [0, 1].map((column) => {
    const coordinates = starts.map((start) => values[start + column]);
    const axis = new Axis(coordinates, tensor.dtype.includes("int"));
    const value = legend((point) => textAt(tensor, starts[point] + column));
    return { axis, value, places: coordinates.map((each) => axis.place(each)) };
  });
  const points = { show: true, size: 4, fill: COLORS[0] };
  const dots = { label: "y", value: y.value, stroke: COLORS[0], paths: () => null, points };
  const lines = [{ label: "x", value: x.value }, dots];
  return plot(name, { x: x.axis, y: y.axis }, lines, [x.places, y.places]);
}
