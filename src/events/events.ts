import type { FailureCause } from "../system/failure.js";
import type { Alert, LoopFacts, Summary } from "./facts.js";

// Everything here is public: the library exports these types and --json prints the events.

export type Outcome =
  | { status: "done"; text: string; exitCode?: number }
  | { status: "failed"; cause: FailureCause; error: string }
  | { status: "cancelled" };

export interface Usage {
  requests: number;
  inputTokens: number;
  outputTokens: number;
  /** Some of the tokens were counted here, because the server did not report them. */
  estimated: boolean;
  /** The cost of the requests that could be priced; null if none could. */
  costUsd: number | null;
  unpricedRequests: number;
}

export type ToolStatus = "done" | "failed" | "denied" | "cancelled";
export type TickResult = "ran" | "failed" | "skipped" | "cancelled";
export type EndReason =
  "count" | "time" | "model_cap" | "condition" | "fail_on" | "exited" | "budget" | "error" | "stopped" | "cancelled";

export interface LoopInfo {
  id: number;
  state: "waiting" | "running" | "paused" | "ended";
  background: boolean;
  schedule: string;
  prompt: string;
  count: number | null;
  ran: number;
  failed: number;
  skipped: number;
  merged: number;
  nextAt: string | null;
  usage: Usage;
  /** The line that started it. */
  line: string;
  /** Why it is paused or has ended, if there is more to say than that. */
  why: string;
  /** For the panel. Unlike the rest, it may change in any release. */
  facts: LoopFacts;
  /** The last iteration that had news or failed. */
  last: Pick<LoopRun, "at" | "result" | "text" | "gist"> | null;
}

/** Something that an iteration wrote, or a tool that it called. */
export type Step = { kind: "reply" | "output"; text: string } | { kind: "call"; text: string; status: ToolStatus };

/** An iteration that had news or failed, or a run of quiet ones. */
export interface LoopRun {
  /** The number of the first of its `ticks`. */
  iteration: number;
  ticks: number;
  at: string;
  lastAt: string;
  result: TickResult;
  quiet: boolean;
  merged: number;
  /** One telling line. */
  text: string;
  /** For the panel, which words `text` from it. It may change in any release. */
  gist?: Summary;
  /** What the loop saw: a diff, new lines, or at first the whole output. */
  change: string;
  isDiff: boolean;
  /** What came before the answer, or was cut off. Absent if nothing did. */
  steps?: Step[];
  /** The model's answer, the command's output, or the error. */
  answer: string;
  usage: Usage;
}

export type EventBody =
  | { type: "turn_start"; prompt: string }
  | { type: "reply"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "tool_start"; name: string; subject: string }
  | { type: "tool_end"; name: string; subject: string; status: ToolStatus; text: string }
  | { type: "turn_end"; outcome: Outcome; usage: Usage; seconds: number; text: string }
  | { type: "command_start"; command: string }
  | { type: "output"; text: string }
  | { type: "command_end"; command: string; exitCode: number | null }
  | { type: "message"; text: string; format?: "markdown" | "diff" }
  | { type: "notice"; level: "info" | "warning" | "error"; text: string }
  | { type: "loop_start"; info: LoopInfo; text: string }
  | { type: "loop_state"; info: LoopInfo }
  | { type: "loop_info"; info: LoopInfo }
  | { type: "loop_wait"; nextAt: string }
  | { type: "iteration_start"; iteration: number; text: string }
  | { type: "iteration_end"; iteration: number; result: TickResult; quiet: boolean; merged: number; text: string }
  | { type: "loop_pause"; info: LoopInfo; outcome: Outcome; text: string }
  | { type: "loop_end"; info: LoopInfo; reason: EndReason; outcome: Outcome; text: string }
  | { type: "notification"; text: string; facts?: { alert: Alert; info: LoopInfo } };

/** `loop` is the id of the loop that an event came from. */
export type EventSource = { loop?: number; background?: boolean };
export type SessionEvent = EventBody & EventSource & { time: string };
