// Numbers and names as people read them.

/** @param {number} ms */
export function duration(ms) {
  if (ms >= 120_000) return `${Number((ms / 60_000).toFixed(1))} min`;
  if (ms >= 1000) return `${Number((ms / 1000).toFixed(2))} s`;
  return `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms`;
}

/** @param {number} ms */
export function clockTime(ms) {
  return `${(ms / 1000).toFixed(3)} s`;
}

/**
 * Shortens in the middle, since host names tend to differ at either end.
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
 * A member's name without the DNS suffix that it may have, unless another needs it to differ.
 * @param {string} name
 * @param {{ name: string }[]} members
 */
export function hostName(name, members) {
  const [host] = name.split(".");
  const alike = members.filter((member) => member.name.split(".")[0] === host);
  return alike.length === 1 && /^[a-z]/i.test(host) ? host : name;
}

/**
 * Round values from 0 to `end`, no more than about `most` of them.
 * @param {number} end
 * @param {number} most
 */
export function ticks(end, most) {
  const rough = Math.max(end, 1) / Math.max(most, 1);
  const unit = rough > 20_000 ? 60_000 : 1;
  const power = unit * 10 ** Math.floor(Math.log10(rough / unit));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: Math.floor(end / gap) + 1 }, (_, count) => count * gap);
}
