// The page that `quorumlab play` serves.

import { recall, recalledTime } from "#browser/address.js";
import { pageData } from "#browser/data.js";
import { Playground } from "#browser/play/playground.js";

const playground = new Playground(
  /** @type {import("#browser/data.js").Playground} */ (pageData()),
);
const follow = () => playground.open(recall("lesson"), recalledTime() || null);
addEventListener("hashchange", follow);
await follow();
