// The page that `quorumlab play` serves.

import { pageData } from "#browser/data.js";
import { Playground } from "#browser/play/playground.js";

const playground = new Playground(
  /** @type {import("#browser/data.js").Playground} */ (pageData()),
);
addEventListener("popstate", () => playground.follow());
await playground.follow();
