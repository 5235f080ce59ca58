// A replay with the simulator behind it: every change to the script runs it again.

import { recall, remember, timeField } from "#browser/address.js";
import { html } from "#browser/dom.js";
import { branch } from "#browser/play/branch.js";
import { ChallengePanel } from "#browser/play/challenge.js";
import { menu } from "#browser/play/menu.js";
import { Offers } from "#browser/play/offers.js";
import { activities, addressOf, readPlace } from "#browser/play/place.js";
import { ScriptTools } from "#browser/play/script_tools.js";
import { simulate } from "#browser/play/server.js";
import * as trail from "#browser/play/trail.js";
import { ReplayView } from "#browser/replay/view.js";
import { Tutor } from "#browser/tutor.js";

/** @import { Edit, Played, Playground as Opening } from "#browser/data.js" */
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
  /** Counts the runs asked for, so that one which a later one overtook is forgotten. */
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
    const draft = trail.draft();
    this.#view.leave();
    this.#tools.editor.close();
    this.#tell(null);
    document.body.ariaBusy = "true";
    /** @type {Place} */
    const place = await readPlace(this.#activities).catch((error) => {
      this.#tell(`This address ${error.message}, so here is an empty playground.`);
      return { activity: this.#activities[0], script: null, seed: null, time: null };
    });
    const { activity, script, seed, time } = place;
    const edit = seed === null ? undefined : { seed };
    const first = await this.#run(activity, script ?? activity.script, edit);
    const problem = first && "problem" in first ? first.problem : undefined;
    const reply = problem ? await this.#run(activity, activity.script) : first;
    if (!reply) return;
    if ("played" in reply) {
      const guess = recall("guess");
      const isKept = script !== null || !activity.key;
      this.#show(activity, reply.played, time);
      if (!problem) await this.#write(trail.amend, isKept, guess);
      if (script !== null) this.#tutor.stopWaiting();
      else if (!time) this.#tutor.ask(() => this.#view.transport.play());
    }
    if (problem) this.#tools.edit(problem.script ?? script ?? activity.script, problem);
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

  /** @type {(activity: Activity, script: string, edit?: Edit) => Promise<Awaited<ReturnType<typeof simulate>> | null>} */
  async #run({ challenge }, script, edit) {
    const run = ++this.#runs;
    document.body.ariaBusy = "true";
    const reply = await simulate({ script, challenge: challenge?.name, edit });
    if (run !== this.#runs) return null;
    document.body.ariaBusy = "false";
    return reply;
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
   * Puts the run that is shown into the address.
   * @param {(address: string) => void} go
   * @param {boolean} withScript
   * @param {string | null} guess
   * @param {Played} [played]
   */
  async #write(go, withScript, guess, played = this.#played) {
    if (!this.#activity || !played) return;
    const { script, seed } = played.replay;
    const place = { activity: this.#activity, seed, time: this.#view.transport.time };
    const address = await addressOf({ ...place, script: withScript ? script : null }, guess);
    go(address ?? `#${this.#activity.key}`);
    if (address === null)
      this.#tell("This script is too long for the address. Save it, or a reload will lose it.");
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
    this.#tell(null);
    const reply = await this.#run(activity, script, edit);
    if (!reply) return;
    if ("problem" in reply) {
      const { problem } = reply;
      if (edit && !problem.script) return this.#tell(`That did not work: ${problem.message}.`);
      return this.#tools.edit(problem.script ?? script, problem);
    }
    trail.keepDraft(null);
    this.#activity ??= activity;
    await this.#write(trail.advance, true, recall("guess"), reply.played);
    const { steps, failures } = reply.played.replay;
    const failure = edit || activity.challenge ? undefined : failures[0]?.at;
    this.#show(
      activity,
      reply.played,
      steps.find((it) => it.line === line)?.started ?? failure ?? transport.time,
    );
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
    const time = Math.max(this.#view.transport.time, setup?.finished ?? 0);
    const { script, line } = branch(this.#played, time, steps);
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
