// Numbers and names as people read them.

/** @type {(ms: number) => string} */
export function duration(ms) {
  if (ms < 0) return `−${duration(-ms)}`;
  if (ms >= 120_000) return `${Number((ms / 60_000).toFixed(1))} min`;
  if (ms >= 1000) return `${Number((ms / 1000).toFixed(2))} s`;
  return `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms`;
}

/** @param {number} ms */
export function clockTime(ms) {
  return `${(ms / 1000).toFixed(3)} s`;
}

/**
 * Shortens in the middle, since names tend to differ at either end.
 * @param {string} text
 * @param {number} longest
 */
export function clip(text, longest) {
  const letters = [...text];
  if (letters.length <= longest) return text;
  const tail = Math.floor((longest - 1) / 2);
  return `${letters.slice(0, longest - 1 - tail).join("")}…${letters.slice(-tail).join("")}`;
}

/**
 * Round values from `start` to `end`, no more than about `most` of them.
 * @param {number} start
 * @param {number} end
 * @param {number} most
 */
export function ticks(start, end, most) {
  const rough = Math.max(end - start, 1) / Math.max(most, 1);
  const unit = rough > 20_000 ? 60_000 : 1;
  const power = unit * 10 ** Math.floor(Math.log10(rough / unit));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(start / gap);
  return Array.from({ length: Math.floor(end / gap) - first + 1 }, (_, at) => (first + at) * gap);
}
