// Plots of measured times, and bars. A series is its values in ascending order.

import { html, legend, onWidth, svg } from "#browser/dom.js";
import { duration, ticks } from "#browser/format.js";

/** @import { Bar, Series } from "#browser/data.js" */

const MARGIN = 22;

/**
 * A chart with a time axis from 0 to past the largest value, redrawn to fit its width.
 * @param {Series[]} series Those that share the axis.
 * @param {number} height Above the axis labels.
 * @param {boolean} labelled
 * @param {(x: (ms: number) => number) => SVGElement[]} draw
 */
function chart(series, height, labelled, draw) {
  const element = html("div", { class: "chart" });
  const end = 1.05 * Math.max(1, ...series.map(({ values }) => values.at(-1) ?? 0));
  onWidth(element, (width) => {
    /** @param {number} ms */
    const x = (ms) => MARGIN + (width - 2 * MARGIN) * Math.min(ms / end, 1);
    const axis = ticks(0, end, width / 80).flatMap((ms) => [
      svg("path", { class: "grid", d: `M${x(ms)} 0V${height}` }),
      labelled && svg("text", { class: "tick", x: x(ms), y: height + 14 }, duration(ms)),
    ]);
    const size = { viewBox: `0 0 ${width} ${height + (labelled ? 18 : 0)}`, "aria-hidden": "true" };
    element.replaceChildren(svg("svg", size, ...axis, ...draw(x)));
  });
  return element;
}

/** @param {number[]} values */
const median = (values) => values[Math.ceil(values.length / 2) - 1];

/** @param {Series} series */
function figures({ values, missed }) {
  const range = () => `${duration(values[0])} to ${duration(values[values.length - 1])}`;
  const times = values.length ? [`median ${duration(median(values))}, ${range()}`] : [];
  return [...times, ...(missed ? [`did not hold in ${missed[0]} of ${missed[1]}`] : [])].join("; ");
}

/**
 * A row for each series: a dot for each value, and a bar at the median.
 * @param {Series[]} all
 */
export function spreadPlot(all) {
  const series = all.filter(({ values }) => values.length);
  const rows = series.flatMap(({ label, values }, row) => [
    html("p", {}, html("code", {}, label), html("span", { class: "hint" }, figures(series[row]))),
    chart(series, 44, row === series.length - 1, (x) => [
      svg("path", { class: "range", d: `M${x(values[0])} 22H${x(values[values.length - 1])}` }),
      ...values.map((ms, at) =>
        svg("circle", { class: "dot", cx: x(ms), cy: 22 + ((at % 3) - 1) * 5, r: 3.5 }),
      ),
      svg("path", { class: "median", d: `M${x(median(values))} 9v26` }),
    ]),
  ]);
  return html("div", { class: "spread-plot" }, ...rows);
}

/**
 * Cumulative distributions on one axis: the share of runs that took no longer than each time. A run
 * that failed took too long for the axis, so its curve stops short of the top.
 * @param {Series[]} series
 */
export function overlayPlot(series) {
  const [top, bottom] = [18, 140];
  const curves = chart(series, bottom, true, (x) => [
    svg("path", { class: "grid all-runs", d: `M${x(0)} ${top}H${x(Infinity)}` }),
    ...series.map(({ values, share }, index) => {
      const rises = values.map(
        (ms, at) => `H${x(ms)}V${bottom - ((bottom - top) * share * (at + 1)) / values.length}`,
      );
      return svg("path", {
        class: `curve series-${index}`,
        d: `M${x(0)} ${bottom}${rises.join("")}H${x(Infinity)}`,
      });
    }),
    svg(
      "text",
      { class: "axis-name", x: MARGIN + 5, y: top - 5 },
      "↑ share of all runs this quick; the line is 100%",
    ),
  ]);
  const keys = legend(
    series.map((it, index) => [`series-${index}`, `${it.label}: ${figures(it)}`]),
  );
  return html("div", {}, curves, keys);
}

/** @param {Bar[]} bars */
export function barPlot(bars) {
  const longest = Math.max(...bars.map(({ value }) => value)) || 1;
  const rows = bars.flatMap(({ label, value, text }) => [
    html("p", {}, html("code", {}, label), html("span", { class: "hint" }, text)),
    svg(
      "svg",
      { class: "bar", width: "100%", height: 18, "aria-hidden": "true" },
      svg("rect", { width: `${Math.max(0.3, (100 * value) / longest)}%`, height: 18, rx: 2 }),
    ),
  ]);
  return html("div", { class: "spread-plot" }, ...rows);
}
