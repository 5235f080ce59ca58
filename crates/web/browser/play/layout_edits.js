// What can be done to a part of the map while the layout is being built.

/** @import { Layout } from "#browser/data.js" */
/** @import { Part } from "#browser/map/map.js" */
/** @typedef {[label: string, edit: string | Record<string, unknown>]} LayoutEdit As `layout_edit.rs` reads it. */

const ROUND_TRIPS_MS = [5, 20, 80, 300];
const KINDS = { member: ["host", "rack", "power", "switch", "storage"], link: ["vpn", "carrier"] };

/** @type {(layout: Layout, part: Part | null) => LayoutEdit[]} */
export function editsFor(layout, part) {
  /** @type {LayoutEdit} */
  const addSite = ["Add a site", "add-site"];
  if (!part) return [addSite];
  const { kind, index } = part;
  if (kind === "domain") return [["Delete", { "remove-domain": layout.domains[index].name }]];
  if (kind === "site") return [...siteEdits(layout, index), addSite];
  const { name } = layout[`${kind}s`][index];
  /** @type {LayoutEdit[]} */
  const speeds = ROUND_TRIPS_MS.map((ms) => [`${ms} ms`, { "set-round-trip": [name, ms] }]);
  return [
    ["Delete", { [`remove-${kind}`]: name }],
    ...(kind === "link" ? speeds : []),
    ...domainEdits(layout, kind, index),
  ];
}

/** @type {(layout: Layout, site: number) => LayoutEdit[]} */
function siteEdits({ sites, links }, site) {
  const { name } = sites[site];
  if (name === null) return [];
  const unlinked = sites.filter(
    (other, at) =>
      at !== site &&
      other.name !== null &&
      !links.some(({ between }) => between.includes(at) && between.includes(site)),
  );
  return [
    ["Add a voter", { "add-voter": name }],
    ...unlinked.map(
      (other) =>
        /** @type {LayoutEdit} */ ([`Link to ${other.name}`, { "add-link": [name, other.name] }]),
    ),
    ["Delete", { "remove-site": name }],
  ];
}

/** @type {(layout: Layout, kind: "member" | "link", index: number) => LayoutEdit[]} */
function domainEdits(layout, kind, index) {
  const { name, domains } = layout[`${kind}s`][index];
  const part = { [kind]: name };
  const fitting = layout.domains.filter(
    (it) => KINDS[kind].includes(it.kind) || domains.includes(it.name),
  );
  /** @type {LayoutEdit[]} */
  const known = fitting.map((it) =>
    domains.includes(it.name)
      ? [`Leave ${it.name}`, { leave: [part, it.name] }]
      : [`Share ${it.name}`, { join: [part, it.name] }],
  );
  return [
    ...known,
    ...KINDS[kind].map(
      (it) => /** @type {LayoutEdit} */ ([`New ${it}`, { "add-domain": [part, it] }]),
    ),
  ];
}
