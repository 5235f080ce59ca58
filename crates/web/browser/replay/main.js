// The page that `run --html` writes.

import { recalledTime } from "#browser/address.js";
import { pageData } from "#browser/data.js";
import { html, panel } from "#browser/dom.js";
import { spreadPlot } from "#browser/plots.js";
import { ReplayView } from "#browser/replay/view.js";
import { Tutor } from "#browser/tutor.js";

const { replay, lesson, spreads } = /** @type {import("#browser/data.js").ReplayPage} */ (
  pageData()
);
const tutor = new Tutor();
const view = new ReplayView({ drawn: () => tutor.follow(view.transport.time, replay.end) });
const masthead = html("div", { class: "masthead" }, view.header, tutor.element);
document.body.append(masthead, view.element, tutor.dialog);
if (spreads.length) {
  document.body.append(panel("spreads", "Measured times, over all seeds", spreadPlot(spreads)));
}

function open() {
  const time = recalledTime();
  tutor.teach(lesson, null);
  view.load(replay, Number.isNaN(time) ? null : time);
  if (!time && replay.passed) tutor.ask(() => view.transport.play());
}
addEventListener("hashchange", open);
open();
