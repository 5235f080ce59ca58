// The page that `run --html` writes.

import { recalledTime } from "#browser/address.js";
import { pageData } from "#browser/data.js";
import { panel } from "#browser/dom.js";
import { spreadPlot } from "#browser/plots.js";
import { ReplayView } from "#browser/replay/view.js";

const replay = /** @type {import("#browser/data.js").Replay} */ (pageData());
const view = new ReplayView(null);
document.body.append(view.header, view.element);
if (replay.spreads.length) {
  document.body.append(
    panel("spreads", "Measured times, over all seeds", spreadPlot(replay.spreads)),
  );
}
view.load(replay, recalledTime());
addEventListener("hashchange", () => view.transport.pauseAt(recalledTime()));
