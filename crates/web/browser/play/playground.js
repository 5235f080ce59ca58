// A replay with the simulator behind it: every change to the script runs it again.

import { remember } from "#browser/address.js";
import { html } from "#browser/dom.js";
import { branch, runnable } from "#browser/play/branch.js";
import { Editor } from "#browser/play/editor.js";
import { Tutor } from "#browser/play/lesson.js";
import { movesFor, toggleLink } from "#browser/play/moves.js";
import { simulate } from "#browser/play/server.js";
import { ReplayView } from "#browser/replay/view.js";

/** @import { Lesson, Playground as Opening, Replay } from "#browser/data.js" */
/** @import { Part } from "#browser/map/map.js" */

export class Playground {
  #view = new ReplayView(
    (part) => this.#pick(part),
    () => this.#drawn(),
  );
  #editor = new Editor(() => this.#toggleEditor());
  #tutor = new Tutor();
  #moves = html("div", { class: "toolbar moves" });
  #undo = html("button", { disabled: true, click: () => this.#goBack() }, "Undo");
  #edit = html("button", { click: () => this.#toggleEditor() }, "Edit");
  #explain = html("button", { hidden: true, click: () => this.#conclude() }, "Explain");
  #menu;
  #opening;
  /** @type {Lesson | undefined} */
  #lesson;
  /** @type {{ replay: Replay, time: number }[]} */
  #earlier = [];
  #explained = true;
  #movesShown = "";
  #runs = 0;

  /** @param {Opening} opening */
  constructor(opening) {
    this.#opening = opening;
    this.#menu = html(
      "select",
      { "aria-label": "Lesson", change: () => this.open(this.#menu.value, null) },
      html("option", { value: "playground" }, "Free play, or choose a lesson"),
      ...opening.lessons.map(({ name, title }, at) =>
        html("option", { value: name }, `${at + 1}. ${title}`),
      ),
    );
    const { header, element, mapPanel, scriptPanel } = this.#view;
    const save = html("button", { click: () => this.#save() }, "Save");
    scriptPanel.prepend(html("div", { class: "toolbar corner" }, this.#undo, this.#edit, save));
    scriptPanel.append(this.#editor.element);
    mapPanel.append(this.#moves);
    const menu = html("nav", { class: "toolbar" }, this.#menu, this.#explain);
    document.body.append(
      html("div", { class: "masthead" }, header, menu),
      element,
      this.#tutor.dialog,
    );
  }

  /**
   * @param {string | null} name A lesson's; any other opens free play.
   * @param {number | null} time With none, a lesson begins with its question.
   */
  async open(name, time) {
    const lesson = (this.#lesson = this.#opening.lessons.find((it) => it.name === name));
    this.#menu.value = lesson?.name ?? "playground";
    this.#menu.blur();
    this.#explain.hidden = !lesson;
    this.#explained = !lesson || time !== null;
    this.#earlier = [];
    this.#view.map.selected = null;
    this.#view.transport.pauseAt(0);
    remember({ lesson: lesson?.name ?? null });
    const replay = await this.#run(lesson?.script ?? this.#opening.script);
    if (!replay) return;
    this.#show(replay, time ?? 0);
    if (lesson && time === null) this.#tutor.ask(lesson, () => this.#view.transport.play());
  }

  /**
   * A script that cannot run goes to the editor. One that a later call overtook is forgotten.
   * @param {string} script
   */
  async #run(script) {
    const run = ++this.#runs;
    document.body.ariaBusy = "true";
    const reply = await simulate(script);
    if (run !== this.#runs) return null;
    document.body.ariaBusy = "false";
    if ("replay" in reply) return reply.replay;
    this.#editor.open(script, reply.problem);
    this.#edit.textContent = "Run";
    return null;
  }

  /**
   * @param {Replay} replay
   * @param {number} time
   */
  #show(replay, time) {
    const { map } = this.#view;
    if (replay.members.length !== this.#view.replay?.members.length) map.selected = null;
    if (replay.layout.sites.length !== this.#view.replay?.layout.sites.length) map.selected = null;
    this.#editor.element.hidden = true;
    this.#edit.textContent = "Edit";
    this.#undo.disabled = this.#earlier.length === 0;
    this.#view.load({ ...replay, title: this.#lesson?.title ?? "Playground" }, time);
  }

  /**
   * Runs a changed script, and keeps the present one for Undo.
   * @param {string} script
   * @param {number} [line] The step to play on from.
   */
  async #change(script, line) {
    const { replay: before, transport } = this.#view;
    const { time } = transport;
    transport.pauseAt(time);
    const replay = await this.#run(script);
    if (!replay) return;
    if (before) this.#earlier.push({ replay: before, time });
    this.#explained = true;
    this.#show(replay, replay.steps.find((step) => step.line === line)?.started ?? time);
    if (line) transport.play();
  }

  /** @param {string} step */
  #act(step) {
    const { replay, transport } = this.#view;
    if (!replay || document.body.ariaBusy === "true") return;
    // Text that is being edited is not thrown away for a click.
    if (!this.#editor.element.hidden && this.#editor.script !== replay.script)
      return this.#toggleEditor();
    const { script, line } = branch(replay, transport.time, step);
    this.#change(script, line);
  }

  /** @param {Part} part */
  #pick(part) {
    const { replay, transport, map } = this.#view;
    if (replay && part.kind === "link")
      return this.#act(toggleLink(replay, part.index, transport.time));
    map.selected = part;
    this.#view.draw();
  }

  #drawn() {
    const { replay, transport, map } = this.#view;
    if (!replay) return;
    const offer = map.selected && movesFor(replay, map.selected, transport.time);
    const key = JSON.stringify(offer);
    if (key !== this.#movesShown) {
      this.#movesShown = key;
      const buttons = (offer?.moves ?? []).map(([label, step]) =>
        html("button", { title: step, click: () => this.#act(step) }, label),
      );
      const hint = "Click a link to cut it. Click a member or a site for more.";
      this.#moves.replaceChildren(offer ? html("b", {}, offer.subject) : hint, ...buttons);
    }
    if (!this.#explained && transport.time > 0 && transport.time >= replay.end) this.#conclude();
  }

  #conclude() {
    if (!this.#lesson) return;
    this.#explained = true;
    const { lessons } = this.#opening;
    const next = lessons[lessons.indexOf(this.#lesson) + 1];
    this.#tutor.explain(this.#lesson, next ? () => this.open(next.name, null) : null);
  }

  #goBack() {
    const earlier = this.#earlier.pop();
    if (!earlier) return;
    this.#view.transport.pauseAt(earlier.time);
    this.#show(earlier.replay, earlier.time);
  }

  #toggleEditor() {
    if (!this.#editor.element.hidden) return void this.#change(this.#editor.script);
    this.#editor.open(this.#view.replay?.script ?? "");
    this.#edit.textContent = "Run";
  }

  #save() {
    const script = this.#editor.element.hidden
      ? (this.#view.replay?.script ?? "")
      : this.#editor.script;
    const href = URL.createObjectURL(new Blob([runnable(script)]));
    html("a", { href, download: `${this.#lesson?.name ?? "playground"}.scenario` }).click();
    URL.revokeObjectURL(href);
  }
}
