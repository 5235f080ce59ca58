/**
 * The shapes that the Rust side writes into a page. Times are milliseconds from the first step.
 *
 * @typedef {object} Layout
 * @property {Site[]} sites
 * @property {Link[]} links
 * @property {Member[]} members
 * @property {{ name: string, word: string, kind: string }[]} domains
 * @property {(number[] | null)[][]} routes The links crossed from one site to another.
 *
 * @typedef {{ name: string | null, word: string, other_machines: number }} Site
 * @typedef {object} Member
 * @property {string} name
 * @property {string} word Its name as a script spells it.
 * @property {string} label Its name without what it shares with the others.
 * @property {number} site
 * @property {string[]} domains
 * @typedef {object} Link
 * @property {string} name
 * @property {string} word
 * @property {boolean} declared Whether the topology writes it down.
 * @property {[number, number]} between
 * @property {number} rtt
 * @property {number} loss In percent.
 * @property {string[]} domains
 *
 * @typedef {"leader" | "follower" | "candidate" | "pre-candidate" | "learner"} Role
 * @typedef {"absent" | "running" | "frozen" | "off" | "stopped" | "removed" | "wiped" | "crashed"} Condition
 * @typedef {object} State
 * @property {number} at
 * @property {Condition} condition
 * @property {Role} role
 * @property {number} term
 * @property {string | null} leader
 * @property {boolean} stalled
 * @property {number} cluster
 *
 * @typedef {number} Story A place in a replay's `stories`.
 * @typedef {[index: number, term: number, appended: number, committed: number | null,
 *   gone: number | null, membership: 0 | 1, story: Story]} Entry
 * @typedef {[asked: number, answered: number | null,
 *   fate: "committed" | "failed" | "unknown", story: Story]} Write
 * @typedef {object} MemberTrack
 * @property {number | null} installed From when a script may name it, if not always.
 * @property {Story} story
 * @property {Track<"voter" | "learner" | null>} seats
 * @property {State[]} states
 * @property {Entry[]} entries In the order in which they were appended.
 * @property {Track<number | null>} snapshots
 * @property {Write[]} writes
 *
 * @typedef {object} Step
 * @property {number} line
 * @property {"wait" | "say" | "let" | "action" | "expect"} kind
 * @property {string} text
 * @property {number} started
 * @property {number} finished When the script moved on.
 * @property {number} decided When its result was known.
 * @property {boolean} ok
 * @property {string | null} result
 * @property {Story} story
 *
 * @typedef {{ switched_off: string[], dark_sites: string[], failed: string[], down: string[] }} Faults
 * @typedef {object} Failure
 * @property {number} at
 * @property {string | null} invariant `null` for a line that failed.
 * @property {number | null} line
 * @property {string} reason
 * @property {number[]} members
 * @property {[member: number, index: number][]} entries
 * @property {{ member: number | null, asked: number, answered: number | null, question: string,
 *   result: string }[]} requests
 *
 * @typedef {object} Series
 * @property {string} label
 * @property {number[]} values
 * @property {[missed: number, runs: number] | null} missed The runs in which it did not hold.
 * @property {number} share Of the runs, those that gave a value.
 *
 * @typedef {object} Replay
 * @property {string} title
 * @property {string[]} facts
 * @property {boolean} passed
 * @property {string} verdict
 * @property {string} seed
 * @property {number} start Below 0 where a failure comes at once.
 * @property {number} end
 * @property {string} script
 * @property {Layout} layout
 * @property {string[]} first_sites
 * @property {MemberTrack[]} members In the order of `layout.members`.
 * @property {Track<[rtt: number, loss: number] | null>[][]} paths From each member to each.
 * @property {Track<Faults>} faults
 * @property {{ packed: number[], complete_until: number | null }} messages
 * @property {Step[]} steps
 * @property {Failure[]} failures
 * @property {string[]} broken_elsewhere
 * @property {Story} leadership
 * @property {Story} membership
 * @property {Track<number>[]} stories Each value is a place in `sentences`.
 * @property {string[]} sentences
 * @typedef {{ replay: Replay, lesson: Lesson | null, spreads: Series[] }} ReplayPage
 *
 * @typedef {object} Lesson
 * @property {string} name
 * @property {string} title
 * @property {string} question
 * @property {string[]} choices
 * @property {number} answer
 * @property {string} explanation
 * @property {string} script
 *
 * @typedef {object} Challenge
 * @property {string} name
 * @property {string} title
 * @property {string} task
 * @property {string} hint
 * @property {string[] | null} moves The verbs that are allowed, if not all are.
 * @property {number | null} most_moves
 * @property {boolean} builds_layout
 * @property {number} setup_steps
 * @property {string} script
 * @property {string} solution
 *
 * @typedef {{ script: string, lessons: Lesson[], challenges: Challenge[] }} Playground
 * @typedef {{ solved: boolean, text: string }} Ruling
 * @typedef {{ replay: Replay, own_lines: number, ruling: Ruling | null }} Played
 * @typedef {"close" | { seed: string } | { layout: string | Record<string, unknown> }} Edit
 * @typedef {{ message: string, help: string | null, script: string | null, line: number | null,
 *   span: [number, number] | null }} Problem
 *
 * @typedef {object} Damage What a failure takes down, and what it leaves.
 * @property {string} caption
 * @property {[name: string, standing: string, words: string][]} members
 * @property {string[]} sites
 * @property {string[]} links
 * @property {[from: string, to: string][]} severed
 *
 * @typedef {{ style: "plain" | "code" | "good" | "bad" | "warning", text: string }} Span
 * @typedef {{ label: Span | null, spans: Span[] }} Prose
 * @typedef {{ cells: string[], good: boolean | null, damage: Damage | null }} TableRow
 * @typedef {{ label: string, value: number, text: string }} Bar
 * @typedef {{ columns: string[], rows: TableRow[] }} Table
 * @typedef {{ verdict: Span, line: number, text: string, findings: string,
 *   evidence: string | null }} ExpectationRow
 * @typedef {{ kind: "verdict", content: [word: Span, text: string] }
 *   | { kind: "heading" | "subheading" | "code" | "shell" | "failed-step", content: string }
 *   | { kind: "paragraph", content: Prose }
 *   | { kind: "list" | "numbered", content: Prose[] }
 *   | { kind: "fields", content: [name: string, value: Span][] }
 *   | { kind: "table" | "choices", content: Table }
 *   | { kind: "expectations", content: ExpectationRow[] }
 *   | { kind: "map", content: { opening: Damage | null } }
 *   | { kind: "spreads", content: Series[] }
 *   | { kind: "bars", content: Bar[] }
 *   | { kind: "overlay", content: [caption: string, series: Series[]] }} Block
 * @typedef {{ title: string | null, blocks: Block[] }} Section One with no title heads the page.
 * @typedef {object} Study
 * @property {string} title
 * @property {string[]} facts
 * @property {boolean} passed
 * @property {string} verdict
 * @property {Layout | null} layout
 * @property {string[]} learners
 * @property {Section[]} sections
 */

/**
 * @template T
 * @typedef {[since: number, value: T][]} Track
 */

/** @returns {unknown} What the page was written with. */
export function pageData() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "null");
}
