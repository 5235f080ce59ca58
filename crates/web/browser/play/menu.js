// The menu of lessons and challenges.

import { html } from "#browser/dom.js";

/** @import { Activity } from "#browser/play/place.js" */

/**
 * @param {Activity[]} activities
 * @param {(activity: Activity) => void} choose
 */
export function menu(activities, choose) {
  /** @type {(label: string, all: Activity[]) => HTMLElement} */
  const group = (label, all) =>
    html(
      "optgroup",
      { label },
      ...all.map(({ key, title }, at) => html("option", { value: key }, `${at + 1}. ${title}`)),
    );
  const free = html("option", {}, "Free play, or choose a lesson");
  free.value = "";
  const element = html(
    "select",
    { "aria-label": "Lesson", change: () => choose(activities[element.selectedIndex]) },
    free,
    group(
      "Lessons",
      activities.filter(({ lesson }) => lesson),
    ),
    group(
      "Challenges",
      activities.filter(({ challenge }) => challenge),
    ),
  );
  return element;
}
