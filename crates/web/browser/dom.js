// Builds elements. A string child is always a text node, so no name or narration becomes markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>} Attributes */
/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens for the event of that name.
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0) element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} name Its class.
 * @param {string} title
 * @param {Child[]} children
 */
export function panel(name, title, ...children) {
  return html("section", { class: `panel ${name}` }, html("h2", {}, title), ...children);
}

/** @param {[sample: string, meaning: string][]} items Each sample is a class. */
export function legend(items) {
  const keys = items.map(([sample, meaning]) =>
    html("li", {}, html("i", { class: `sample ${sample}` }), meaning),
  );
  return html("ul", { class: "legend" }, ...keys);
}

/** The width inside a panel on a sheet of A4 or Letter. */
const PRINTED_WIDTH = 640;

/**
 * Calls `draw` once the element is laid out, whenever its width changes, and for printing. The width
 * is in sixteenths of a `rem`, so that a drawing which is stretched to fit grows with the text.
 * @param {Element} element
 * @param {(width: number) => void} draw
 */
export function onWidth(element, draw) {
  let [drawn, printing] = [0, false];
  new ResizeObserver(() => {
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const width = Math.round((element.clientWidth * 16) / rem);
    if (printing || width === drawn || width === 0) return;
    drawn = width;
    // Drawing changes the height, which an observer may not do in its own turn.
    requestAnimationFrame(() => draw(width));
  }).observe(element);
  addEventListener("beforeprint", () => {
    printing = true;
    draw(PRINTED_WIDTH);
  });
  addEventListener("afterprint", () => {
    printing = false;
    if (drawn) draw(drawn);
  });
}

/**
 * Replaces an element's children only if `key` has changed, so that a button outlives the frames
 * between its press and its release.
 * @param {HTMLElement} element
 * @param {unknown} key
 * @param {() => Child[]} children
 */
export function refresh(element, key, children) {
  const text = JSON.stringify(key);
  if (shown.get(element) === text) return;
  shown.set(element, text);
  element.replaceChildren();
  fill(element, {}, children());
}

/** @type {WeakMap<HTMLElement, string>} */
const shown = new WeakMap();

/** @param {{ title: string, verdict: string, passed: boolean, facts: string[] }} result */
export function heading({ title, verdict, passed, facts }) {
  return [
    html("h1", {}, title),
    html("p", { class: `verdict ${passed ? "good" : "bad"}` }, `${passed ? "✓" : "✕"} ${verdict}`),
    html("p", { class: "facts" }, facts.join(" · ")),
  ];
}
