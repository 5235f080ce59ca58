// The pages of `check`, `rehearse`, `tune` and `compare`: a diagram beside tables, plots and notes.

import { pageData } from "#browser/data.js";
import { heading, html, panel } from "#browser/dom.js";
import { block } from "#browser/study/blocks.js";
import { Diagram } from "#browser/study/diagram.js";

/** @import { Study } from "#browser/data.js" */

const study = /** @type {Study} */ (pageData());
const diagram = study.layout && new Diagram(study.layout, study.learners);
const summary = html("div", { class: "narration summary" });
const findings = html("div", { class: "findings" });
const main = html("main", { class: "study" }, findings);

for (const { title, blocks } of study.sections.filter(({ blocks }) => blocks.length)) {
  const elements = blocks.map((it) => block(it, diagram));
  if (title === null) summary.append(...elements);
  else if (blocks.some(({ kind }) => kind === "map"))
    main.prepend(panel("diagram", title, ...elements));
  else findings.append(panel("", title, ...elements));
}
document.body.append(html("header", {}, ...heading(study)), summary, main);
