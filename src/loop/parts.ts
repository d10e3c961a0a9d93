import type { Context, TurnOptions } from "../chat/context.js";
import type { ModelChoice } from "../chat/endpoint/endpoint.js";
import type { Data } from "../chat/message.js";
import type { Outcome, TickResult, Usage } from "../events/events.js";
import type { Condition, Ending, Pace, Repeats } from "../events/facts.js";
import type { LoopSpec, Terms } from "../events/terms.js";
import type { Bell } from "../system/time/bell.js";
import type { Stopwatch } from "../system/time/sleep.js";
import type { Meter } from "./budget.js";

export interface LoopContext extends Context {
  /** Runs a line as if typed. */
  dispatch(ctx: LoopContext, line: string, turn?: TurnOptions): Promise<Outcome>;
}

/** A loop's terms, and the three parts that carry them out. */
export interface Plan {
  spec: LoopSpec;
  terms: Terms;
  /** The least time between two runs of the body. */
  floorMs: number;
  schedule: Schedule;
  observer: Observer;
  body: Body;
}

/** When is the next tick? It sets no timer: the orchestrator does the sleeping. */
export interface Schedule {
  readonly pace: Pace;
  /** The least time between two ticks. */
  readonly gapMs: number;
  /** Runs from the loop's start. */
  readonly clock: Stopwatch;
  /** Only where something other than the clock brings ticks: rings when `dueAt` has moved. */
  readonly moved?: Bell;
  /** On `clock`. */
  dueAt(): number;
  /** Consumes the ticks that are due, and says how many they were. */
  take(): number;
  /** The same for those that will be due within `leadMs`. */
  takeAhead?(leadMs: number): number;
  hear?(tick: Tick, isNew: boolean): void;
  /** Starts afresh after a pause. */
  restart(): void;
}

/** Is there news, and what is it? */
export interface Observer {
  /** False if looking can tell nothing that the body would not. */
  readonly looks: boolean;
  /** `ctx.signal` aborts when the loop ends; `cancel` gives up only the opening. */
  open?(ctx: LoopContext, id: number, cancel: AbortSignal): Promise<void>;
  look(ctx: LoopContext): Promise<Sight>;
  /** For a stream: it has more news waiting. */
  readonly isBehind?: boolean;
  /** For a stream: why no more news will come, once it has caught up. */
  readonly ending?: Ending;
  repeats?(): Repeats;
  close?(): void | Promise<void>;
}

export interface Sight {
  news?: News;
  condition?: Condition;
}

/** It stays pending, and so is seen again, until `settle` is called. */
export interface News {
  /** For a model. */
  data: Data[];
  /** In place of the loop's own. */
  prompt?: string;
  /** What differs from the last time that the body succeeded. */
  change?: string;
  isDiff?: boolean;
  /** Prints it for a person. */
  show?(ctx: LoopContext): Promise<Outcome>;
  settle?(): void;
}

/** Deals with the news. */
export interface Body {
  readonly callsModel: boolean;
  /** It lets other model turns go first. */
  readonly waitsInLine?: boolean;
  run(ctx: LoopContext, job: Job): Promise<Work>;
}

export interface Answer {
  text: string;
  exitCode?: number;
  at: Date;
}

export interface Job {
  /** The loop's. */
  id: number;
  model: ModelChoice;
  news: News;
  lastAnswer: Answer | undefined;
  meter: Meter;
  /** Waits out a Retry-After, and rejects if the answer is no longer worth it. */
  waitOut(ms: number): Promise<void>;
}

export interface Work {
  outcome: Outcome;
  condition?: Condition;
  /** Why the loop cannot go on. */
  ending?: Ending;
  /** The outcome only repeats the news. */
  showsNews?: boolean;
  usage?: Usage;
  firstRequestTokens?: number;
  /** Tokens that it added to the conversation. */
  growth?: number;
}

/** What became of one tick. */
export interface Tick extends Readonly<Work> {
  readonly result: TickResult;
  /** Other ticks that fell due before this one could run. */
  readonly merged: number;
  /** The machine slept after it had begun to look. */
  readonly isStale: boolean;
  /** Absent if there was none, or the look failed. */
  readonly news?: News;
}
