import type { FailureCause } from "../system/failure.js";
import type { Alert, ListedRun, LoopFacts, RowResult, Summary, TickResult } from "./facts.js";

// Everything here is public: the library exports these types and --json prints the events.

export type Outcome =
  | { status: "done"; text: string; exitCode?: number; isCut?: true }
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

/** How a tool call went. `exitCode` is that of a command, and `reason` says why a call failed or was denied. */
export type CallResult = { status: ToolStatus; exitCode?: number; reason?: string };

export type { TickResult };
export type EndReason =
  "count" | "time" | "model_cap" | "condition" | "fail_on" | "exited" | "budget" | "error" | "stopped" | "cancelled";

export interface LoopInfo {
  id: number;
  /** The loop's --name, if it has one. */
  name?: string;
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
  /** The line that started the loop. */
  line: string;
  /** Why the loop is paused or has ended. It is empty if there is nothing to add to its state. */
  why: string;
  /** Details for the panel. Unlike the other fields, they may change in any release. */
  facts: LoopFacts;
  /** The last iteration that had news or failed. */
  last: ListedRun | null;
}

/** Something that an iteration wrote, or a tool that it called. */
export type Step = { kind: "reply" | "output"; text: string } | ({ kind: "call"; text: string } & CallResult);

/** A row of history: one piece of news, an iteration that failed, or several quiet ones in a row. */
export interface LoopRun {
  /** The number of the first iteration in this row. */
  iteration: number;
  /** This is 0 for a row that no iteration has ended with, such as one that still waits. */
  ticks: number;
  /** When its news was seen, or else when it began. */
  at: string;
  /** When the row's last iteration ended. */
  lastAt: string;
  result: RowResult;
  quiet: boolean;
  merged: number;
  /** How many blips of --confirm these quiet iterations had, if those no longer have rows. */
  blips?: number;
  /** A summary in one line. */
  text: string;
  /** The data from which the panel words `text` in its own language. It may change in any release. */
  gist?: Summary;
  /** What the loop saw: a diff, new lines, or at first the whole output. */
  change: string;
  isDiff: boolean;
  /** The text and tool calls that came before the answer, or were cut off. It is absent if there were none. */
  steps?: Step[];
  /** The model's answer, the command's output, or the error. */
  answer: string;
  usage: Usage;
}

/** Details for the panel and the terminal, which may change in any release. `short` is the text for a desktop. */
type NotificationFacts = { alert: Alert; info: LoopInfo; short: string };

export type EventBody =
  | { type: "turn_start"; prompt: string }
  | { type: "reply"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "tool_start"; name: string; subject: string }
  | ({ type: "tool_end"; name: string; subject: string; text: string } & CallResult)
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
  | {
      type: "iteration_end";
      iteration: number;
      result: TickResult;
      quiet: boolean;
      merged: number;
      text: string;
      unconfirmed?: true;
      /** The watch's check is failing. */
      failing?: true;
    }
  | { type: "loop_pause"; info: LoopInfo; outcome: Outcome; text: string }
  | { type: "loop_end"; info: LoopInfo; reason: EndReason; outcome: Outcome; text: string }
  | { type: "notification"; text: string; name?: string; facts?: NotificationFacts };

/** `loop` is the id of the loop that an event came from. */
export type EventSource = { loop?: number; background?: boolean };
export type SessionEvent = EventBody & EventSource & { time: string };
