import type { Budget } from "./facts.js";

/** A loop as it was asked for. */
export interface LoopSpec {
  /** As it was typed, if it was. */
  line?: string;
  body: string;
  /** Decided once, so that text from a model, a plugin or a paste is never taken for a command. */
  isCommand: boolean;
  intervalMs?: number;
  /** Of a self-paced interval, whose other end is `intervalMs`. */
  slowestMs?: number;
  cron?: string;
  /** The first run, and with no interval the only one. In a plan, it is an absolute time. */
  at?: string;
  count?: number;
  forMs?: number;
  timeoutMs?: number;
  model?: string;
  context?: "chat" | "last" | "fresh";
  budget?: Budget;
  background: boolean;
  watch: string[];
  follow?: string;
  ignore: RegExp[];
  ignoreNoise?: boolean;
  ignoreDrift?: boolean;
  changes: boolean;
  until?: RegExp;
  failOn?: RegExp;
  untilOk: boolean;
  untilTrue?: string;
  notify: boolean;
  notifyIf?: string;
  keepGoing?: boolean;
}

/** What the body does: calls the model, runs a program, or neither. */
export type BodyKind = "model" | "program" | "builtin";

/** A spec that has been checked, with its defaults filled in. */
export interface LoopConfig extends LoopSpec {
  kind: BodyKind;
  timeoutMs: number;
  context: NonNullable<LoopSpec["context"]>;
  /** Ticks that run even when `forMs` has passed. */
  minTicks: number;
  maxModelRuns?: number;
}
