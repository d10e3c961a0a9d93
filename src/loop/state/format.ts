import * as v from "valibot";
import type { Outcome } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { END_REASONS } from "../base/reasons.js";

// The schemas of a loop's files, from which their types follow. A loop has KEY.json for its state, which is replaced
// whole or not at all, KEY.progress for what has happened since, and in a follow KEY.lines for the lines that wait.

export const VERSION = 4;

const text = v.string();
const number = v.number();
const flag = v.boolean();
const numbers = v.array(number);
const isTime = (iso: string) => !Number.isNaN(Date.parse(iso));
const time = v.pipe(text, v.check(isTime));

/** JSON writes a missing item of a list as null, so null counts as absent everywhere. */
function optional<Schema extends v.GenericSchema>(schema: Schema) {
  const withoutNull = (value: v.InferOutput<Schema> | null) => value ?? undefined;
  return v.optional(v.pipe(v.nullable(schema), v.transform(withoutNull)));
}

/** Checks only the fields in `schema`, for a public type that has too many variants to list here. */
const partlyChecked = <Type>(schema: v.GenericSchema) => v.custom<Type>((value) => v.is(schema, value));

const usage = v.object({
  requests: number,
  inputTokens: number,
  outputTokens: number,
  estimated: flag,
  costUsd: v.nullish(number, null),
  unpricedRequests: number,
});

const ending = v.object({
  kind: text,
  why: text,
  facts: optional(partlyChecked<Ending>(v.object({ kind: v.picklist(Object.keys(END_REASONS)) }))),
  failure: optional(partlyChecked<Outcome>(v.object({ status: v.literal("failed"), cause: text, error: text }))),
});

const step = v.variant("kind", [
  v.object({ kind: v.picklist(["reply", "output"]), text }),
  v.object({
    kind: v.literal("call"),
    text,
    status: v.picklist(["done", "failed", "denied", "cancelled"]),
    exitCode: optional(number),
    reason: optional(text),
  }),
]);

/** What the loop has used since its limits last started afresh. */
const run = v.object({
  tally: v.object({ ran: number, failed: number, skipped: number, merged: number }),
  modelRuns: number,
  usage,
  elapsedMs: number,
  /** The expected cost of a request that was under way. */
  inFlight: optional(usage),
  /** The tool calls that the unfinished iteration had made. */
  calls: optional(v.array(step)),
  /** This is absent while the loop runs, and if a signal or a crash cut it off. */
  ending: optional(ending),
});

const note = v.object({ kind: v.picklist(["flapping", "calm", "still", "hung"]), detail: text });

const seen = v.object({
  text: optional(text),
  exitCode: optional(number),
  diffs: optional(v.array(v.object({ name: optional(text), diff: text }))),
});

const check = v.variant("isFailing", [
  v.object({ isFailing: v.literal(true), since: time, isNew: flag }),
  v.object({ isFailing: v.literal(false), afterMs: number, hadOutput: flag }),
]);

const summary = v.object({
  check: optional(check),
  seen: optional(seen),
  note: optional(note),
  line: text,
  isError: optional(flag),
  exitCode: optional(number),
  isCut: optional(flag),
  earlierChanges: optional(number),
  unconfirmed: optional(v.object({ times: number, needed: number })),
});

const historyRow = v.object({
  iteration: number,
  ticks: number,
  at: time,
  lastAt: time,
  result: v.picklist(["ran", "failed", "skipped", "cancelled", "waiting"]),
  quiet: flag,
  merged: number,
  blips: optional(number),
  text,
  gist: optional(summary),
  change: text,
  isDiff: flag,
  steps: optional(v.array(step)),
  answer: text,
  usage,
});

/** The failures in a row of the watched command, and of the body. */
const trouble = v.object({ looks: number, runs: number });

const condition = v.variant("kind", [
  v.object({ kind: v.picklist(["matched", "fail_on"]), text, line: text }),
  v.object({ kind: v.literal("exited_ok") }),
  v.object({ kind: v.literal("judged"), reason: text }),
]);

const held = v.object({ condition, times: number, judgesEachLook: optional(flag) });

const confirmation = v.object({
  streak: v.object({
    differing: number,
    calm: number,
    blips: number,
    lastBlip: text,
    agreeing: optional(v.object({ key: text, count: number, since: time })),
  }),
  waysBack: v.optional(v.array(text), []),
  conditions: text,
  inLooks: optional(held),
  inRuns: optional(held),
});

const journalEntry = v.object({
  seenAt: time,
  text,
  isChange: flag,
  isDiff: flag,
  note: optional(note),
  exitCode: optional(number),
  isBadStart: optional(flag),
  check: optional(check),
  isRepeat: optional(flag),
  isShown: flag,
  mergedCount: optional(number),
});

const journal = v.object({
  entries: v.array(journalEntry),
  data: optional(v.array(v.object({ source: text, text }))),
  condition: optional(condition),
});

const look = v.object({
  text,
  stderr: optional(text),
  exitCode: optional(number),
  hash: optional(text),
  from: number,
  to: number,
});

const valueHistory = v.object({
  movesToGo: number,
  hasStoodStill: flag,
  stillLooks: v.optional(number, 0),
  isKnown: flag,
  isToken: flag,
  unit: optional(text),
  learnedIn: number,
  hasEmptied: flag,
  recent: numbers,
  former: optional(numbers),
  timings: optional(numbers),
  numberLooks: v.optional(number, 0),
  reported: number,
  reportedPace: optional(v.object({ step: number, gap: number })),
  crossing: optional(v.object({ looksNeeded: number, looksAcross: number, calmLooks: number })),
});

const patternBreak = v.object({
  look: number,
  column: number,
  rule: v.picklist([
    "resumed",
    "reset",
    "leapt",
    "stalled",
    "left",
    "emptied",
    "crept",
    "rested",
    "new",
    "paced",
    "crossed",
  ]),
  recent: numbers,
  value: v.object({ kind: v.picklist(["clock", "duration", "number", "id", "plain"]), text, at: number }),
});

const driftRow = v.object({
  since: number,
  values: number,
  told: optional(number),
  places: v.array(optional(valueHistory)),
  breaks: v.array(patternBreak),
});

const drift = v.object({ looks: number, toldLook: number, gaps: numbers, rows: v.array(driftRow) });

const kindOfLine = v.object({
  key: text,
  sample: text,
  isError: flag,
  seen: number,
  repeats: number,
  untold: number,
  lastAt: number,
  peak: number,
  numbers: optional(v.array(v.object({ usual: text, times: number, timesBefore: number, variants: number }))),
});

const outage = v.object({
  since: time,
  until: optional(time),
  reason: text,
  hasOutput: flag,
  outputs: optional(v.array(text)),
});

const piece = v.object({ text, start: number, rank: number, cameAt: number });

const followed = v.object({
  /** The lines have a file of their own, and are here only in a state that has been upgraded. */
  lines: v.optional(v.pipe(v.array(piece), v.readonly()), []),
  answeredTo: number,
  shownTo: number,
  dropped: number,
  kinds: v.array(kindOfLine),
});

const observed = v.object({
  /** For each command, the last output that was news, and any later one. */
  watched: optional(v.array(v.object({ told: look, last: optional(look), drift: optional(drift) }))),
  stillness: optional(v.object({ gaps: numbers, looks: number, quietLooks: number, quietSince: number })),
  lookTimes: optional(numbers),
  outages: optional(v.object({ all: v.array(outage), isPassedOn: flag })),
  followed: optional(followed),
});

const state = v.object({
  v: v.literal(VERSION),
  folder: text,
  commands: v.array(text),
  prompt: text,
  line: text,
  name: optional(text),
  callsModel: flag,
  /** The loop has --context fresh, so its news goes with no prompt. */
  isPrivate: flag,
  createdAt: time,
  savedAt: time,
  /** The time that --at stood for, as the same words may mean another at the next start. */
  startsAt: optional(time),
  run,
  /** The usage from before the limits last started afresh. */
  spent: usage,
  lastAnswer: optional(v.object({ text, exitCode: optional(number), at: time })),
  /** Under --notify-if, what the user was last notified of, until that is over. */
  lastNotified: optional(v.object({ text, at: time })),
  lastNews: optional(v.object({ text, at: time })),
  hasToldOfOutage: optional(flag),
  history: v.array(historyRow),
  /** The notifications that the notify command, and then any other listener, has yet to deliver. */
  undelivered: v.array(text),
  undeliveredToListeners: v.optional(v.array(text), []),
  trouble: optional(trouble),
  confirmation: optional(confirmation),
  observed,
  journal: optional(journal),
  /** The --until, --fail-on and --until-ok under which the journal's condition was met. */
  conditions: optional(text),
});

/** What has happened since the whole state was saved. `addsTo` is the `savedAt` of that state. */
const progress = v.object({
  addsTo: time,
  savedAt: time,
  run,
  rows: v.array(historyRow),
  trouble: optional(trouble),
  confirmation: optional(confirmation),
});

export type SavedRun = v.InferOutput<typeof run>;
export type SavedState = v.InferOutput<typeof state>;
export type SavedProgress = v.InferOutput<typeof progress>;

export const parseState = (json: unknown): SavedState | undefined => parse(state, json);
export const parsePiece = (json: unknown): v.InferOutput<typeof piece> | undefined => parse(piece, json);
export const parseProgress = (json: unknown): SavedProgress | undefined => parse(progress, json);

function parse<Schema extends v.GenericSchema>(schema: Schema, json: unknown): v.InferOutput<Schema> | undefined {
  const { success, output } = v.safeParse(schema, json, { abortEarly: true });
  return success ? output : undefined;
}
