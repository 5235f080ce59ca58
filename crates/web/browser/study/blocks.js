// Draws each kind of block that a report is composed of.

import { html } from "#browser/dom.js";
import { barPlot, overlayPlot, spreadPlot } from "#browser/plots.js";

/** @import { Block, ExpectationRow, Prose, Span, Table, TableRow } from "#browser/data.js" */
/** @import { Diagram } from "#browser/study/diagram.js" */

/** @param {Span} span */
function span({ style, text }) {
  if (style === "plain") return text;
  return style === "code" ? html("code", {}, text) : html("strong", { class: style }, text);
}

/** @param {Prose} prose */
function prose({ label, spans }) {
  return [...(label ? [span(label), " "] : []), ...spans.map(span)];
}

/**
 * @param {"ul" | "ol"} tag
 * @param {(Node | string)[][]} items
 */
function list(tag, items) {
  return html(tag, { class: "notes" }, ...items.map((item) => html("li", {}, ...item)));
}

/**
 * @param {TableRow} row
 * @param {Diagram | null} diagram
 */
function tableRow({ cells, good, damage }, diagram) {
  const mark = html("td", { class: good ? "good" : "bad" }, good !== null && (good ? "✓" : "✕"));
  const element = html("tr", {}, mark, ...cells.map((cell) => html("td", {}, cell)));
  if (!damage) return element;
  const pick = () => {
    diagram?.pick(element, damage);
    // On a narrow screen the diagram covers the lower half.
    const covered = diagram && getComputedStyle(diagram.element).position === "fixed";
    const overlap = element.getBoundingClientRect().bottom - innerHeight * 0.45;
    if (covered && overlap > 0) scrollBy(0, overlap);
  };
  element.tabIndex = 0;
  // A pointer's focus comes before its click, which a scroll would send to another row.
  element.addEventListener("focus", () => element.matches(":focus-visible") && pick());
  element.addEventListener("click", pick);
  return element;
}

/**
 * @param {Table} table
 * @param {Diagram | null} diagram
 */
function table({ columns, rows }, diagram) {
  const head = html("tr", {}, html("td"), ...columns.map((column) => html("th", {}, column)));
  const body = html("tbody", {}, ...rows.map((row) => tableRow(row, diagram)));
  const pickable = rows.some(({ damage }) => damage);
  return html(
    "div",
    { class: "table" },
    html("table", {}, html("thead", {}, head), body),
    pickable && html("p", { class: "hint" }, "Pick a row to see it on the diagram."),
  );
}

/** @param {ExpectationRow[]} expectations */
function expectationTable(expectations) {
  const rows = expectations.map(({ verdict, line, text, findings, evidence }) => ({
    cells: [verdict.text, String(line), text, findings, evidence ?? ""],
    good: verdict.style === "good",
    damage: null,
  }));
  return table({ columns: ["verdict", "line", "expectation", "found", "evidence"], rows }, null);
}

/**
 * @param {Block} block
 * @param {Diagram | null} diagram What a picked row is shown on.
 * @returns {Node | string}
 */
export function block({ kind, content }, diagram) {
  switch (kind) {
    case "verdict":
      return html("p", {}, span(content[0]), " ", content[1]);
    case "heading":
      return html("h3", {}, content);
    case "subheading":
      return html("h4", {}, content);
    case "paragraph":
      return html("p", {}, ...prose(content));
    case "list":
    case "numbered":
      return list(kind === "list" ? "ul" : "ol", content.map(prose));
    case "fields":
      return list(
        "ul",
        content.map(([name, value]) => [html("strong", {}, `${name}: `), span(value)]),
      );
    case "table":
    case "choices":
      return table(content, diagram);
    case "expectations":
      return expectationTable(content);
    case "code":
    case "shell":
    case "failed-step":
      return html("pre", {}, content);
    case "map":
      return diagram?.open(content.opening) ?? "";
    case "spreads":
      return spreadPlot(content);
    case "bars":
      return barPlot(content);
    case "overlay":
      return html("div", {}, html("h3", {}, content[0]), overlayPlot(content[1]));
  }
}
