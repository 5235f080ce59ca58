// A replay with the simulator behind it: every change to the script runs it again.

import { remember, timeField } from "#browser/address.js";
import { html } from "#browser/dom.js";
import { branch } from "#browser/play/branch.js";
import { ChallengePanel } from "#browser/play/challenge.js";
import { menu } from "#browser/play/menu.js";
import { Offers } from "#browser/play/offers.js";
import { activities, addressOf, readPlace, wordFor } from "#browser/play/place.js";
import { ScriptTools } from "#browser/play/script_tools.js";
import { simulate } from "#browser/play/server.js";
import * as trail from "#browser/play/trail.js";
import { ReplayView } from "#browser/replay/view.js";
import { Tutor } from "#browser/tutor.js";

/** @import { Edit, Played, Playground as Opening, Problem } from "#browser/data.js" */
/** @import { Part } from "#browser/map/map.js" */
/** @import { Activity, Place } from "#browser/play/place.js" */

export class Playground {
  #view = new ReplayView({ pick: (part) => this.#pick(part), drawn: () => this.#drawn() });
  #tools = new ScriptTools((script) => this.#change(script));
  #offers = new Offers(
    (steps) => this.#act(steps),
    (edit) => this.#edit(edit),
    () => this.#view.select(null),
  );
  #challenge = new ChallengePanel((script) => this.#isFree() && this.#change(script));
  #tutor = new Tutor();
  #notice = html("p", { class: "notice", role: "alert", hidden: true });
  #seed = html("input", {
    inputmode: "numeric",
    size: 5,
    change: () => this.#edit({ seed: this.#seed.value }),
  });
  #menu;
  #activities;
  /** @type {Activity | undefined} */
  #activity;
  /** @type {Played | undefined} */
  #played;
  #runs = 0;

  /** @param {Opening} opening */
  constructor(opening) {
    this.#activities = activities(opening);
    this.#menu = menu(this.#activities, (it) =>
      this.#visit(it, it.lesson ? null : trail.leftAt(it.key)),
    );
    const { header, element, mapPanel, scriptPanel } = this.#view;
    scriptPanel.prepend(this.#tools.element);
    scriptPanel.append(this.#tools.editor.element);
    mapPanel.prepend(this.#offers.toggle);
    mapPanel.append(this.#offers.element);
    const restart = html(
      "button",
      { click: () => this.#activity && this.#visit(this.#activity, null) },
      "Start over",
    );
    const seed = html("label", { class: "hint" }, "Seed ", this.#seed);
    const controls = html(
      "nav",
      { class: "toolbar" },
      this.#tutor.element,
      this.#menu,
      seed,
      restart,
    );
    const masthead = html("div", { class: "masthead" }, header, controls);
    document.body.append(
      masthead,
      this.#notice,
      this.#challenge.element,
      element,
      this.#tutor.dialog,
    );
  }

  /** Opens what the address holds. */
  async follow() {
    const [draft, isLatest] = [trail.draft(), this.#begin()];
    this.#view.leave();
    this.#tools.editor.close();
    /** @type {Place} */
    const { activity, script, seed, time } = await readPlace(this.#activities).catch((error) => {
      this.#tell(`This address ${error.message}, so here is an empty playground.`);
      return { activity: this.#activities[0], script: null, seed: null, time: null };
    });
    const asked = await run(
      activity,
      script ?? activity.script,
      seed === null ? undefined : { seed },
    );
    const shown = "problem" in asked ? await run(activity, activity.script) : asked;
    if (!isLatest()) return;
    if ("played" in shown) {
      this.#show(activity, shown.played, time);
      const word = script !== null || !activity.key ? shown.word : null;
      const { seed } = shown.played.replay;
      if (shown === asked)
        trail.amend(addressOf(activity, { seed, time: this.#view.transport.time, word }));
      if (script !== null) this.#tutor.stopWaiting();
      else if (!time) this.#tutor.ask(() => this.#view.transport.play());
    }
    if ("problem" in asked)
      this.#tools.edit(asked.problem.script ?? script ?? activity.script, asked.problem);
    else if (draft !== null) this.#tools.edit(draft);
  }

  /**
   * @param {Activity} activity
   * @param {string | null} address With none, it begins afresh.
   */
  #visit(activity, address) {
    this.#menu.blur();
    this.#depart();
    if (this.#activity) trail.leave(this.#activity.key);
    trail.advance(address ?? `#${activity.key}`);
    return this.follow();
  }

  /** Leaves the present moment in the address, for Back to return to. */
  #depart() {
    this.#view.leave();
    remember(timeField(this.#view.transport.time));
  }

  /**
   * Marks the page busy, and gives a function to call once the simulator has answered. That says
   * false if a later run has been asked for meanwhile.
   */
  #begin() {
    const run = ++this.#runs;
    this.#tell(null);
    document.body.ariaBusy = "true";
    return () => {
      if (run === this.#runs) document.body.ariaBusy = "false";
      return run === this.#runs;
    };
  }

  /** @type {(activity: Activity, played: Played, time: number | null) => void} */
  #show(activity, played, time) {
    const { replay, ruling } = played;
    const { key, title, lesson, challenge } = activity;
    if (activity !== this.#activity) {
      this.#offers.begin(challenge);
      this.#view.map.selected = null;
    }
    [this.#activity, this.#played] = [activity, played];
    [this.#menu.value, this.#seed.value] = [key, replay.seed];
    const next = this.#activities[this.#activities.indexOf(activity) + 1];
    this.#tutor.teach(lesson ?? null, next?.lesson ? () => this.#visit(next, null) : null);
    this.#tools.show(replay.script, (lesson ?? challenge)?.name ?? "playground");
    this.#challenge.show(challenge, ruling);
    // A goal that is yet to be reached is no failure of the cluster's.
    const attempt = ruling && {
      passed: ruling.solved,
      verdict: ruling.solved ? "solved" : "not solved yet",
      failures: replay.failures.filter(({ invariant }) => invariant),
    };
    this.#view.load({ ...replay, title, ...attempt }, time);
  }

  /**
   * Runs a changed script, as a new entry of the browser's history.
   * @param {string} script
   * @param {Edit} [edit]
   * @param {number} [line] The step to play on from.
   */
  async #change(script, edit, line) {
    const [activity, { transport }] = [this.#activity ?? this.#activities[0], this.#view];
    this.#depart();
    const isLatest = this.#begin();
    const reply = await run(activity, script, edit);
    if (!isLatest()) return;
    if ("problem" in reply) {
      const { problem } = reply;
      if (edit && !problem.script) return this.#tell(`That did not work: ${problem.message}.`);
      return this.#tools.edit(problem.script ?? script, problem);
    }
    const { played, word } = reply;
    const { seed, steps, failures } = played.replay;
    const failure = edit || activity.challenge ? undefined : failures[0]?.at;
    const time = steps.find((step) => step.line === line)?.started ?? failure ?? transport.time;
    trail.keepDraft(null);
    trail.advance(addressOf(activity, { seed, time, word }));
    if (word === null)
      this.#tell("This script is too long for the address. Save it, or a reload will lose it.");
    this.#show(activity, played, time);
    this.#tutor.stopWaiting();
    if (line) transport.play();
  }

  /** Text that is being edited is not thrown away for a click. */
  #isFree() {
    if (this.#tools.hasDraft) this.#tell("Run or cancel the script that you are editing first.");
    return !this.#tools.hasDraft && document.body.ariaBusy !== "true";
  }

  /** @param {string[]} steps */
  #act(steps) {
    if (!this.#played || !this.#isFree()) return;
    const setup = this.#played.replay.steps[(this.#activity?.challenge?.setup_steps ?? 0) - 1];
    const { time } = this.#view.transport;
    // A click during a challenge's set-up comes straight after it, in place of every move so far.
    const { script, line } =
      setup && time < setup.finished
        ? branch({ ...this.#played, own_lines: setup.line }, setup.finished, steps)
        : branch(this.#played, time, steps);
    this.#change(script, "close", line);
  }

  /** @param {Edit} edit */
  #edit(edit) {
    if (this.#played && this.#isFree()) this.#change(this.#played.replay.script, edit);
    this.#seed.value = this.#played?.replay.seed ?? "";
  }

  /** @param {Part} part */
  #pick(part) {
    const { replay, transport } = this.#view;
    const togglesLink = replay && part.kind === "link" && !this.#offers.isBuilding;
    const [move] = togglesLink ? this.#offers.moves(replay, part, transport.time) : [];
    if (move) this.#act(move.slice(1));
    else this.#view.select(part);
  }

  #drawn() {
    const { replay, transport, map } = this.#view;
    if (!replay) return;
    this.#offers.show(replay, map.selected, transport.time);
    this.#tutor.follow(transport.time, replay.end);
  }

  /** @param {string | null} message */
  #tell(message) {
    [this.#notice.textContent, this.#notice.hidden] = [message, !message];
  }
}

/** @type {(activity: Activity, script: string, edit?: Edit) => Promise<{ played: Played, word: string | null } | { problem: Problem }>} */
async function run(activity, script, edit) {
  const reply = await simulate({ script, challenge: activity.challenge?.name, edit });
  if ("problem" in reply) return reply;
  return { ...reply, word: await wordFor(activity, reply.played.replay.script) };
}
