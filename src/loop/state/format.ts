import type { LoopRun, Outcome, Usage } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { isObject } from "../../system/json.js";
import { MEANINGS } from "../endings/meanings.js";
import type { SavedJournal } from "../journal/journal.js";
import type { Trouble } from "../keep-going/keeper.js";
import type { Observed } from "../observe/observer.js";
import type { Progress } from "../progress.js";

// The format is in docs/stored-files.md.

export const VERSION = 2;

/** Since its limits last started afresh. */
export interface Run {
  tally: Progress["tally"];
  modelRuns: number;
  usage: Usage;
  elapsedMs: number;
  /** A tick had begun to call the model, and this is what its last request was expected to cost. */
  inFlight?: Usage;
  /** Absent while it runs, and if it was cut off. */
  ending?: {
    kind: string;
    why: string;
    /** These two give the same verdict again, if it has to stay ended. */
    facts?: Ending;
    failure?: Outcome;
  };
}

export interface Saved {
  v: typeof VERSION;
  folder: string;
  commands: string[];
  prompt: string;
  line: string;
  callsModel: boolean;
  /** Under `--context fresh`, its news goes with no prompt. */
  isPrivate: boolean;
  createdAt: string;
  savedAt: string;
  run: Run;
  /** By the runs before that one. */
  spent: Usage;
  lastAnswer?: { text: string; exitCode?: number; at: string };
  history: LoopRun[];
  undelivered: string[];
  trouble?: Trouble;
  observed: Observed;
  journal?: SavedJournal;
  /** The options that `journal.condition` was met under. */
  conditions?: string;
}

/** What has happened since the whole state was saved. */
export interface SavedProgress extends Pick<Saved, "savedAt" | "run" | "trouble"> {
  /** The `savedAt` of that state. */
  addsTo: string;
  rows: LoopRun[];
}

type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === "string";
const number: Check = (value) => typeof value === "number";
const flag: Check = (value) => typeof value === "boolean";
const time: Check = (value) => typeof value === "string" && !Number.isNaN(Date.parse(value));
const oneOf =
  (...words: string[]): Check =>
  (value) =>
    words.includes(value as string);
const maybe =
  (check: Check): Check =>
  (value) =>
    value === undefined || value === null || check(value);
const list =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const record =
  (fields: Record<string, Check>): Check =>
  (value) =>
    isObject(value) && Object.entries(fields).every(([name, check]) => check(value[name]));
/** Fields of one type. */
const all = (check: Check, names: string) => Object.fromEntries(names.split(" ").map((name) => [name, check]));

const usage = record({
  ...all(number, "requests inputTokens outputTokens unpricedRequests"),
  estimated: flag,
  costUsd: maybe(number),
});
const run = record({
  tally: record(all(number, "ran failed skipped merged")),
  ...all(number, "modelRuns elapsedMs"),
  usage,
  inFlight: maybe(usage),
  ending: maybe(
    record({
      ...all(text, "kind why"),
      facts: maybe(record({ kind: oneOf(...Object.keys(MEANINGS)) })),
      failure: maybe(record({ status: oneOf("failed"), ...all(text, "cause error") })),
    }),
  ),
});
const row = record({
  ...all(number, "iteration ticks merged"),
  ...all(time, "at lastAt"),
  ...all(text, "text change answer"),
  ...all(flag, "quiet isDiff"),
  result: oneOf("ran", "failed", "skipped", "cancelled"),
  steps: maybe(list(record({ kind: oneOf("reply", "output", "call"), text }))),
  gist: maybe(record({ line: text, exitCode: maybe(number) })),
  usage,
});
const entry = record({ seenAt: time, text, exitCode: maybe(number), ...all(flag, "isChange isDiff isShown") });
const lineMatch = record({ kind: oneOf("matched", "fail_on"), ...all(text, "text line") });
const journal = record({
  entries: list(entry),
  data: maybe(list(record(all(text, "source text")))),
  condition: maybe((value) => lineMatch(value) || record({ kind: oneOf("exited_ok") })(value)),
});
const look = record({ text, exitCode: maybe(number), hash: maybe(text), ...all(number, "from to") });
const place = record({
  ...all(number, "movesToGo learnedIn reported"),
  ...all(flag, "hasStoodStill isKnown isToken hasEmptied"),
  unit: maybe(text),
  recent: list(number),
  ...all(maybe(list(number)), "former timings numbers"),
});
const broken = record({
  ...all(number, "look column"),
  rule: text,
  recent: list(number),
  value: record({ at: number, ...all(text, "kind text") }),
});
const drift = record({
  ...all(number, "looks toldLook"),
  gaps: list(number),
  rows: list(
    record({ ...all(number, "since values"), told: maybe(number), places: list(maybe(place)), breaks: list(broken) }),
  ),
});
const kind = record({
  ...all(text, "key sample"),
  ...all(number, "seen repeats untold lastAt peak"),
  isError: flag,
});

const trouble = maybe(record(all(number, "looks runs")));

export const isSaved = record({
  ...all(text, "folder prompt line"),
  ...all(list(text), "commands undelivered"),
  ...all(flag, "callsModel isPrivate"),
  ...all(time, "createdAt savedAt"),
  v: (value) => value === VERSION,
  run,
  spent: usage,
  lastAnswer: maybe(record({ text, exitCode: maybe(number), at: time })),
  history: list(row),
  trouble,
  journal: maybe(journal),
  conditions: maybe(text),
  observed: record({
    watched: maybe(list(record({ told: look, last: maybe(look), drift: maybe(drift) }))),
    followed: maybe(record({ waiting: text, dropped: number, kinds: list(kind) })),
  }),
}) as (value: unknown) => value is Saved;

export const isSavedProgress = record({ ...all(time, "addsTo savedAt"), run, rows: list(row), trouble }) as (
  value: unknown,
) => value is SavedProgress;
