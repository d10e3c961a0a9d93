// Facts about a loop, as data. messages/ turns them into text, so that no logic depends on wording.

export type Budget = { tokens: number } | { usd: number };

export type Pace =
  | { kind: "interval"; ms: number }
  | { kind: "back_off"; fromMs: number; toMs: number; nowMs: number }
  | { kind: "once" }
  | { kind: "cron"; expression: string }
  | { kind: "follow"; ms: number }
  | { kind: "launcher"; id: string };

/** A condition that was met: --until, --until-ok, --until-true or --fail-on. */
export type Condition =
  | { kind: "matched" | "fail_on"; text: string; line: string }
  | { kind: "exited_ok" }
  | { kind: "judged"; reason: string };

/** How the user may interrupt a running loop. */
export type Interruption = { kind: "stopped" | "cancelled" | "paused" };

/** Why a loop ended or paused. */
export type Ending =
  | Condition
  | Interruption
  | { kind: "exited"; exitCode: number }
  | { kind: "broken"; error: string; brief?: string }
  | { kind: "count" }
  | { kind: "time"; forMs?: number }
  | { kind: "model_cap"; calls: number; cutShortMs?: number }
  | { kind: "budget"; budget: Budget }
  | { kind: "unpriced" }
  | { kind: "no_tools"; option: string }
  | { kind: "failing"; times: number }
  | { kind: "hopeless"; cause: "auth" | "quota" | "no_model" };

/** The lines of a followed stream that were counted as repeats, and not passed on. */
export interface Repeats {
  lines: number;
  commonest: { count: number; sample: string }[];
}

/** A value that --ignore-drift ignores because it keeps moving. */
export interface IgnoredValue {
  /** The value with some of the text around it. */
  label: string;
  trend: "rising" | "falling" | "wandering" | "token";
  /** The value's recent range. It is empty if the value is not a number. */
  range: string;
}

export interface IgnoredValues {
  count: number;
  first: IgnoredValue[];
}

export interface NoiseHint {
  line: string;
  remedy: "--ignore-noise" | "--ignore-drift" | "curl -s";
}

/** Why a loop cannot be given an extra tick. */
export type NoExtraTick = "ended" | "paused" | "launcher" | "last_run";

/** What a tick is waiting for, other than its schedule. */
export type Wait = "retry" | "turn" | "approval";

/**
 * The result of a loop that has ended. Two are neither a success nor a failure: `stopped`, by the user, and
 * `cut_short`, by the budget or the cap on model calls.
 */
export type Verdict = "succeeded" | "failed" | "unmet" | "cut_short" | "stopped";

export type TickResult = "ran" | "failed" | "skipped" | "cancelled";

/** A row of history is `waiting` from when its news is seen until a run on it has ended. */
export type RowResult = TickResult | "waiting";

/** What a look saw, cut to about one line: some output and its status, and the diffs of commands that changed. */
export interface Seen {
  text?: string;
  exitCode?: number;
  diffs?: NamedDiff[];
}

export interface NamedDiff {
  /** This is absent if only one command is watched. */
  name?: string;
  diff: string;
}

/**
 * News about how an output has behaved: it keeps `flapping`, it is `calm` again, it has gone `still`, or its command is
 * `hung`. The `detail` is the last blip, the output, or the time.
 */
export interface Note {
  kind: "flapping" | "calm" | "still" | "hung";
  detail: string;
}

/** A time in which a watch's check kept failing. Its times are in ISO 8601. */
export interface Outage {
  since: string;
  /** This is absent while it lasts. */
  until?: string;
  /** It quotes no command of the loop, and is empty for a check that is only known not to answer. */
  reason: string;
  /** The check has exited and failed in this time, and has not only hung or been unable to run. */
  hasOutput: boolean;
  /** While it lasts, the keys of the outputs that have been news in it. */
  outputs?: string[];
}

/** A watch's check is failing, which `isNew` at the start of an outage, or it works again after one. */
export type CheckState =
  { isFailing: true; since: string; isNew: boolean } | { isFailing: false; afterMs: number; hadOutput: boolean };

/** News and its answer, for one line. */
export interface Summary {
  check?: CheckState;
  seen?: Seen;
  note?: Note;
  /** The answer, or the looped command's output. */
  line: string;
  /** The line is the reason why there is no answer. */
  isError?: boolean;
  /** The exit status, if it is part of the news. */
  exitCode?: number;
  /** The model's reply was cut short, as by its length limit. */
  isCut?: boolean;
  /** How many changes came before this one, and have no line of their own. */
  earlierChanges?: number;
  /** Under --confirm, how many times in a row this has been seen, which is too few to act on. */
  unconfirmed?: { times: number; needed: number };
}

/** A row of history as a list shows it. */
export interface ListedRun {
  at: string;
  result: RowResult;
  text: string;
  gist?: Summary;
}

/** What can fail in a run: the model, or the looped command. */
export type TroubleSource = "model" | "command";

export interface Trouble {
  source: TroubleSource;
  reason: string;
  /** The model could not be reached, rather than refusing the request. */
  isUnreachable: boolean;
}

/** What one notification says, in the order in which it says it. Every part is optional. */
export interface AlertParts {
  recovered?: TroubleSource[];
  news?: Summary;
  /** Later news that shares the notification. */
  moreNews?: { at: string; news: Summary }[];
  /** That a condition flaps, that the loop ends on a blip, or that ticks were missed while loopchat was down. */
  note?: string;
  trouble?: Trouble;
  /** The limit past which the loop goes on without the model. */
  modelLimit?: Ending;
  ending?: Ending;
  /** With an ending or a recovery that has no news of its own, the news before it. */
  lastNews?: { at: string; text: string };
}

export interface Alert extends AlertParts {
  name: string;
  /** When the news was seen, in ISO 8601. */
  at: string;
}

/** Facts about a loop that its public `info` lacks, or has only as text in one language. */
export interface LoopFacts {
  pace: Pace;
  /**
   * The commands that the loop watches or follows. It is empty if the loop has no body, as they then serve as its
   * prompt.
   */
  observed: string[];
  ending: Ending | null;
  /** The loop waits for --until, --until-ok or --until-true. */
  hasGoal: boolean;
  /** The loop reached a limit before its condition was met. */
  isUnmet: boolean;
  /** The loop has --notify or --notify-if. */
  rings: boolean;
  callsModel: boolean;
  waitsFor: Wait | null;
  /** The end of the wait for a retry, in ISO 8601, if it is the endpoint that has asked for it. */
  retryAfter?: string;
  /** When the tick in progress began, in ISO 8601. */
  runningSince?: string;
  /** The loop will pause when its current run ends. */
  isPausing: boolean;
  /** The loop's check is failing, or the latest run of its body has failed. */
  isFailing: boolean;
  /** Since when a watch's check has been failing, in ISO 8601. */
  failingSince?: string;
  /** Why the latest run has failed, if that is known. */
  failure?: string;
  /** The limit past which the loop goes on without the model. */
  modelLimit?: Ending;
  /** The last iteration that had news, or whose failure is not over yet. */
  latest?: ListedRun;
  /** The commands that the last run was denied. It is absent if there are none. */
  denied?: string[];
  /** What --confirm has held back in the latest tick. */
  blip?: Summary;
  /** How many followed lines no run had succeeded on when the loop ended. It is absent if there were none. */
  linesLeft?: number;
  verdict: Verdict | null;
  noExtraTick: NoExtraTick | null;
  /** The order in which loops ended: higher is later, and 0 means that it has not ended. */
  endRank: number;
}

export interface Amount {
  tokens: number;
  usd: number | null;
}

export interface Estimate {
  each: Amount;
  /** The estimate for the whole loop. It is absent if only the budget limits the loop. */
  whole?: Amount & {
    runs: number;
    isUpperBound: boolean;
    /** Each request is longer than the last, because the conversation goes with it. */
    grows: boolean;
  };
  cap?: Budget;
}
