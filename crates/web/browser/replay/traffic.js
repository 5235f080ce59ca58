// Messages in flight, as shapes that travel along the map's wires.

import { svg } from "#browser/dom.js";
import { along } from "#browser/map/geometry.js";
import { countBy } from "#browser/replay/history.js";

/** @import { Layout, Replay } from "#browser/data.js" */
/** @import { Curve, Geometry } from "#browser/map/geometry.js" */

/** In the order of their codes in `messages.rs`. Each shape is drawn from its centre. */
const KINDS = [
  { name: "heartbeat", shape: "m0-3.5a3.5 3.5 0 1 0 .01 0z" },
  { name: "append", shape: "m-4-4h8v8h-8z" },
  { name: "vote", shape: "m0-7l7 7-7 7-7-7z" },
  { name: "snapshot", shape: "m-8-5h16v10h-16z" },
  { name: "request", shape: "m0-5l5 9h-10z" },
  { name: "reply", shape: "m0-2a2 2 0 1 0 .01 0z" },
];
const DROPPED = -1;
/** Wall time for which a message stays on screen, however short its flight. */
const VISIBLE_MS = 220;
const MOST_DRAWN = 120;

export class Traffic {
  #replay;
  #sent;
  #longest = 0;

  /** @param {Replay} replay */
  constructor(replay) {
    this.#replay = replay;
    const { packed } = replay.messages;
    this.#sent = new Float64Array(packed.length / 3);
    for (let message = 0, tenths = 0; message < this.#sent.length; message++) {
      tenths += packed[3 * message];
      this.#sent[message] = tenths / 10;
      this.#longest = Math.max(this.#longest, packed[3 * message + 2] / 10);
    }
  }

  /**
   * @param {Geometry} geometry
   * @param {number} time
   * @param {number} speed
   */
  draw(geometry, time, speed) {
    const { layout, messages } = this.#replay;
    const count = layout.members.length;
    const shortest = VISIBLE_MS * Math.min(speed, 1);
    const earliest = time - Math.max(shortest, this.#longest);
    const shapes = [];
    const latest = countBy(this.#sent, time, (sent) => sent) - 1;
    for (let message = latest; message >= 0; message--) {
      if (this.#sent[message] <= earliest || shapes.length >= MOST_DRAWN) break;
      const [code, flight] = messages.packed.slice(3 * message + 1, 3 * message + 3);
      const progress = (time - this.#sent[message]) / Math.max(shortest, flight / 10);
      if (progress >= 1 || (flight === DROPPED && progress > 0.45)) continue;
      const { name, shape } = KINDS[code % KINDS.length];
      const pair = Math.floor(code / KINDS.length);
      const legs = journey(layout, geometry, Math.floor(pair / count), pair % count);
      const leg = progress * legs.length;
      const { x, y } = along(legs[Math.floor(leg)], leg % 1);
      const look = `${name}${flight === DROPPED ? " dropped" : ""}`;
      shapes.push(svg("path", { class: look, d: `M${x} ${y}${shape}` }));
    }
    return shapes;
  }
}

/** @type {(curve: Curve) => Curve} */
const reversed = ([a, b, c, d]) => [d, c, b, a];

/** @type {(layout: Layout, geometry: Geometry, from: number, to: number) => Curve[]} */
function journey(layout, geometry, from, to) {
  let site = layout.members[from].site;
  const crossings = (layout.routes[site][layout.members[to].site] ?? []).map((link) => {
    const [a, b] = layout.links[link].between;
    const { curve } = geometry.links[link];
    const forward = site === a;
    site = forward ? b : a;
    return forward ? curve : reversed(curve);
  });
  return [geometry.members[from].spoke, ...crossings, reversed(geometry.members[to].spoke)];
}
