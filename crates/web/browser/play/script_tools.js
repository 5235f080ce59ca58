// The buttons of the script's panel, and the editor behind them.

import { html } from "#browser/dom.js";
import { Editor } from "#browser/play/editor.js";
import { canGoBack, keepDraft } from "#browser/play/trail.js";

/** @import { Problem } from "#browser/data.js" */

export class ScriptTools {
  editor = new Editor(() => this.#run(this.editor.script), keepDraft);
  #undo = html("button", { click: () => history.back() }, "Undo");
  #edit = html("button", { click: () => this.edit(this.#script) }, "Edit");
  #apply = html("button", { class: "primary", click: () => this.#run(this.editor.script) }, "Run");
  #cancel = html("button", { click: () => this.#discard() }, "Cancel");
  element = html(
    "div",
    { class: "toolbar corner" },
    this.#undo,
    this.#edit,
    this.#apply,
    this.#cancel,
    html("button", { click: () => this.#save() }, "Save"),
  );
  #script = "";
  #name = "";
  #run;

  /** @param {(script: string) => void} run */
  constructor(run) {
    this.#run = run;
    this.#arrange();
  }

  /** Whether the editor holds text that has not been run. */
  get hasDraft() {
    return this.editor.isOpen && this.editor.script !== this.#script;
  }

  /**
   * @param {string} script The one that ran.
   * @param {string} name For a saved file.
   */
  show(script, name) {
    [this.#script, this.#name] = [script, name];
    this.editor.close();
    this.#arrange();
  }

  /**
   * @param {string} script
   * @param {Problem} [problem]
   */
  edit(script, problem) {
    this.editor.open(script, problem);
    keepDraft(script);
    this.#arrange();
  }

  #discard() {
    keepDraft(null);
    this.show(this.#script, this.#name);
  }

  /** Undo is away while text is being edited, since it would take the text with it. */
  #arrange() {
    const { isOpen } = this.editor;
    for (const button of [this.#undo, this.#edit]) button.hidden = isOpen;
    for (const button of [this.#apply, this.#cancel]) button.hidden = !isOpen;
    this.#undo.disabled = !canGoBack();
  }

  #save() {
    const href = URL.createObjectURL(
      new Blob([this.editor.isOpen ? this.editor.script : this.#script]),
    );
    html("a", { href, download: `${this.#name}.scenario` }).click();
    URL.revokeObjectURL(href);
  }
}
