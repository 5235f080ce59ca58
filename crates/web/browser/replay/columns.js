// Chooses which log indexes to show, when there is room for only a few.

/**
 * The anchors first, in order of importance, then their neighbours, for as long as they fit.
 * @param {number[]} anchors
 * @param {number} last The highest index in any log.
 * @param {number} room A gap takes half as much as an index.
 * @returns {(number | null)[]} Ascending indexes, with `null` for each run left out.
 */
export function chooseColumns(anchors, last, room) {
  /** @type {Set<number>} */
  const chosen = new Set();
  const withGaps = () =>
    [...chosen]
      .sort((a, b) => a - b)
      .flatMap((index) => (index === 0 || chosen.has(index - 1) ? [index] : [null, index]));
  const distinct = [...new Set(anchors)].slice(0, room);
  for (let distance = 0; distance < room; distance++) {
    for (const index of distinct.flatMap((anchor) => [anchor - distance, anchor + distance])) {
      if (index < 0 || index > last || chosen.has(index)) continue;
      chosen.add(index);
      if ((withGaps().length + chosen.size) / 2 > room) chosen.delete(index);
    }
  }
  return withGaps();
}
