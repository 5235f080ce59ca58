// The pages of `check`, `rehearse`, `tune` and `compare`: a diagram beside tables, plots and notes.

import { pageData } from "#browser/data.js";
import { heading, html, panel } from "#browser/dom.js";
import { overlayPlot, spreadPlot } from "#browser/plots.js";
import { Diagram } from "#browser/study/diagram.js";

/** @import { Row, Section, Study, Table } from "#browser/data.js" */

const study = /** @type {Study} */ (pageData());
const diagram = study.layout && new Diagram(study.layout, study);

/** @param {Row} row */
function tableRow({ cells, good, damage }) {
  const mark = html("td", { class: good ? "good" : "bad" }, good !== null && (good ? "✓" : "✕"));
  const element = html("tr", {}, mark, ...cells.map((cell) => html("td", {}, cell)));
  if (!damage) return element;
  const pick = () => {
    document.querySelector("tr[aria-current]")?.removeAttribute("aria-current");
    element.ariaCurrent = "true";
    diagram?.show(damage);
  };
  element.tabIndex = 0;
  element.addEventListener("focus", pick);
  element.addEventListener("click", () => diagram?.element.scrollIntoView({ block: "nearest" }));
  return element;
}

/** @param {Table} table */
function table({ columns, rows }) {
  const head = html("tr", {}, html("td"), ...columns.map((column) => html("th", {}, column)));
  const body = html("tbody", {}, ...rows.map(tableRow));
  const pickable = rows.some(({ damage }) => damage);
  return html(
    "div",
    { class: "table" },
    html("table", {}, html("thead", {}, head), body),
    pickable && html("p", { class: "hint" }, "Pick a row to see it on the diagram."),
  );
}

/** @param {Section} section */
function contents(section) {
  switch (section.kind) {
    case "table":
      return table(section);
    case "spreads":
      return spreadPlot(section.series);
    case "overlay":
      return overlayPlot(section.series);
    case "notes":
      return html("ul", { class: "notes" }, ...section.notes.map((note) => html("li", {}, note)));
  }
}

const sections = study.sections.map((it) => panel("", it.title, contents(it)));
document.body.append(
  html("header", {}, ...heading(study)),
  html("p", { class: "narration" }, study.summary),
  html(
    "main",
    { class: "study" },
    diagram?.element,
    html("div", { class: "findings" }, ...sections),
  ),
);
