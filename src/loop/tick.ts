import type { DataBlock } from "../chat/message.js";
import type { Outcome, Step, TickResult, Usage } from "../events/events.js";
import type { Condition, Ending } from "../events/facts.js";
import type { LoopContext } from "./context.js";
import type { JournalEntry } from "./journal/entry.js";

/** What a look found. */
export interface LookResult {
  news?: News;
  condition?: Condition;
}

/** What a run has to deal with. */
export interface News {
  /** For a model. */
  data: DataBlock[];
  /** In place of the loop's own. */
  prompt?: string;
  /** What differs from the last time that the body succeeded. */
  change?: string;
  isDiff?: boolean;
  /** Of a watched command. */
  exitCode?: number;
  /** The news of earlier looks, which this run deals with too. */
  earlier?: JournalEntry[];
  /** True once the user has been shown later news, after which an answer to this would mislead. */
  isOutOfDate?(): boolean;
  /** Prints it for a person. */
  show?(ctx: LoopContext): Promise<Outcome>;
  /** Called when a run has succeeded on it. Until then, each look brings it again. */
  acknowledge?(): void;
  /** For a batch of followed lines, which stay in their backlog until they have been answered or shown. */
  removeFromBacklog?(): void;
}

/** What the body made of the news. */
export interface RunResult {
  outcome: Outcome;
  condition?: Condition;
  /** Why the loop cannot go on. */
  ending?: Ending;
  /** The outcome only repeats the news. */
  showsNews?: boolean;
  /** The model could not be had, so the news has been shown and rung as it is. */
  ranWithoutModel?: boolean;
  usage?: Usage;
  /** What the next tick is sure to spend. */
  nextTickTokens?: number;
  /** Tokens that it added to the conversation. */
  growth?: number;
}

export interface Answer {
  text: string;
  exitCode?: number;
  at: Date;
}

/** What became of one tick. */
export interface Tick extends Readonly<RunResult> {
  readonly number: number;
  readonly result: TickResult;
  /** Other ticks that fell due before this one could run. */
  readonly merged: number;
  /** Absent if there was none, or the look failed. */
  readonly news?: News;
  readonly steps: Step[];
  readonly answerBefore?: Answer;
  /** It brought something other than the run before. */
  readonly isChange: boolean;
  /** It found nothing, or only what the run before had found. */
  readonly isQuiet: boolean;
  /** Later news was shown while the model worked on this answer. */
  readonly isOutOfDate: boolean;
  /** The machine slept after it had begun to look. */
  readonly wasSuspended: boolean;
}
