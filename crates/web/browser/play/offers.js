// The buttons under the map: moves for the part that is picked, or changes to the layout.

import { html, refresh } from "#browser/dom.js";
import { editsFor } from "#browser/play/layout_edits.js";
import { movesFor } from "#browser/play/moves.js";

/** @import { Challenge, Edit, Layout, Replay } from "#browser/data.js" */
/** @import { Part } from "#browser/map/map.js" */
/** @import { Move } from "#browser/play/moves.js" */

export class Offers {
  element = html("div", { class: "toolbar moves" });
  toggle = html("button", { class: "corner", "aria-pressed": "false" }, "Build the layout");
  /** @type {Challenge | undefined} */
  #challenge;
  #act;
  #edit;

  /**
   * @param {(steps: string[]) => void} act
   * @param {(edit: Edit) => void} edit
   * @param {() => void} toggled
   */
  constructor(act, edit, toggled) {
    this.#act = act;
    this.#edit = edit;
    this.toggle.addEventListener("click", () => {
      this.toggle.ariaPressed = String(!this.isBuilding);
      toggled();
    });
  }

  get isBuilding() {
    return this.toggle.ariaPressed === "true";
  }

  /** @param {Challenge | undefined} challenge It settles whether the layout is built. */
  begin(challenge) {
    this.#challenge = challenge;
    this.toggle.hidden = Boolean(challenge);
    this.toggle.ariaPressed = String(challenge?.builds_layout ?? false);
  }

  /** @type {(replay: Replay, part: Part, time: number) => Move[]} */
  moves(replay, part, time) {
    const allowed = this.#challenge?.moves;
    /** @param {string} step */
    const isAllowed = (step) =>
      !allowed || [...allowed, "put", "get"].includes(step.replace(/^try /, "").split(" ")[0]);
    return movesFor(replay, part, time).filter(([, ...steps]) => steps.every(isAllowed));
  }

  /**
   * @param {Replay} replay
   * @param {Part | null} part
   * @param {number} time
   */
  show(replay, part, time) {
    const subject = part && html("b", {}, nameOf(replay.layout, part));
    if (this.isBuilding) {
      const edits = editsFor(replay.layout, part);
      return refresh(this.element, [part, edits], () => [
        subject ?? "Click a site, a member or a link to change it.",
        ...edits.map(([label, layout]) =>
          html("button", { click: () => this.#edit({ layout }) }, label),
        ),
      ]);
    }
    const moves = part ? this.moves(replay, part, time) : [];
    refresh(this.element, [subject?.textContent, moves], () => [
      subject ?? "Click a link to cut it. Click a member or a site for more.",
      part && !moves.length && "Nothing can be done to it at this moment.",
      ...moves.map(([label, ...steps]) =>
        html("button", { title: steps.join("; "), click: () => this.#act(steps) }, label),
      ),
    ]);
  }
}

/** @type {(layout: Layout, part: Part) => string} */
function nameOf({ members, sites, links, domains }, { kind, index }) {
  if (kind === "member") return members[index].label;
  if (kind === "domain") return `${domains[index].kind} ${domains[index].name}`;
  return `${kind} ${(kind === "site" ? sites : links)[index].name ?? "unknown"}`;
}
