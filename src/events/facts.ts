// What there is to say about a loop, as data. messages/ words it, and no logic reads the words.

export type Budget = { tokens: number } | { usd: number };

export type Pace =
  | { kind: "interval"; ms: number }
  | { kind: "back_off"; fromMs: number; toMs: number; nowMs: number }
  | { kind: "once" }
  | { kind: "cron"; expression: string }
  | { kind: "follow"; ms: number }
  | { kind: "launcher"; id: string };

/** What the user was waiting for, or feared, has happened. */
export type Condition =
  | { kind: "matched" | "fail_on"; text: string; line: string }
  | { kind: "exited_ok" }
  | { kind: "judged"; reason: string };

/** What the user may ask of a loop that is going. */
export type Interruption = { kind: "stopped" | "cancelled" | "paused" };

/** Why a loop ended or paused. */
export type Ending =
  | Condition
  | Interruption
  | { kind: "exited"; exitCode: number }
  | { kind: "broken"; error: string }
  | { kind: "count" }
  | { kind: "time"; forMs?: number }
  | { kind: "model_cap"; calls: number; cutShortMs?: number }
  | { kind: "budget"; budget: Budget }
  | { kind: "unpriced" }
  | { kind: "no_tools"; option: string }
  | { kind: "failing"; times: number }
  | { kind: "hopeless"; cause: "auth" | "quota" | "no_model" };

/** Lines of a followed stream that were only counted. */
export interface Repeats {
  lines: number;
  commonest: { count: number; sample: string }[];
}

/** A value that --ignore-drift has set aside. */
export interface IgnoredValue {
  /** The value in the text around it. */
  label: string;
  trend: "rising" | "falling" | "wandering" | "token";
  /** Of late, and empty for a token. */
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

/** What holds up a tick, other than its schedule. */
export type Wait = "retry" | "turn" | "approval";

/** How a loop came out. One that was `stopped` is neither a success nor a failure. */
export type Verdict = "succeeded" | "failed" | "unmet" | "stopped";

/** What a tick brought, in one line. */
export interface Summary {
  line: string;
  /** If that is part of the news. */
  exitCode?: number;
}

/** What a notification tells. */
export type Alert =
  | { kind: "news"; headline: string }
  | { kind: "trouble"; error: string }
  | { kind: "recovered" }
  | { kind: "without_model"; limit: Ending }
  | { kind: "ending"; lead: Summary };

/** What there is to say of a loop beyond its public `info`, or in another language. */
export interface LoopFacts {
  pace: Pace;
  /** The commands that it watches or follows, unless one is all that it does. */
  observed: string[];
  ending: Ending | null;
  /** It waits for a condition. */
  hasGoal: boolean;
  /** It ran out before that held. */
  isUnmet: boolean;
  /** It makes notifications. */
  rings: boolean;
  callsModel: boolean;
  waitsFor: Wait | null;
  /** It will pause when its run in flight ends. */
  isPausing: boolean;
  /** Its latest look, or the latest run of its body, has failed. */
  isFailing: boolean;
  verdict: Verdict | null;
  noExtraTick: NoExtraTick | null;
  /** Higher for a loop that ended later, and 0 until it ends. */
  endRank: number;
}

export interface Amount {
  tokens: number;
  usd: number | null;
}

export interface Estimate {
  each: Amount;
  /** Absent if nothing but the budget bounds the loop. */
  whole?: Amount & { runs: number; isUpperBound: boolean };
  cap?: Budget;
}
