import type { DataBlock } from "../../chat/message.js";
import type { Outcome, Step, TickResult, Usage } from "../../events/events.js";
import type { Condition, Ending, Summary } from "../../events/facts.js";
import type { LoopContext } from "./context.js";
import type { JournalEntry } from "./entry.js";

/** How a look went. What it has found waits in the observer. */
export interface LookResult {
  /** What --confirm has held back. */
  blip?: Summary;
  /** No run may follow this look, whatever news waits. */
  holdsNews?: boolean;
}

/** The input of a run: what has changed, in forms for the model and for the user. */
export interface News {
  /** The data blocks that go to the model with the prompt. */
  data: DataBlock[];
  /** A prompt to use in place of the loop's own, as a launcher supplies. */
  prompt?: string;
  /** What has changed since the body last succeeded. It is absent for a first look. */
  change?: string;
  isDiff?: boolean;
  /** The journal's entry for the newest look that this run covers. */
  entry?: JournalEntry;
  /** The news from earlier looks that this run also covers. */
  earlier?: JournalEntry[];
  /** Returns true once the user has been shown newer news, after which an answer to this would mislead. */
  isOutOfDate?(): boolean;
  /** Prints the news for the user. */
  show?(ctx: LoopContext): Promise<Outcome>;
  /** Called when a run has succeeded on this news. Until then, every look returns it again. */
  acknowledge?(): void;
}

/** What one look has found. The journal makes an entry of it. */
export type Finding = News & Pick<JournalEntry, "note" | "exitCode" | "isBadStart" | "check" | "isRepeat">;

/** The result of running a loop's prompt or command once. */
export interface RunResult {
  outcome: Outcome;
  condition?: Condition;
  /** The reason why the loop cannot continue, such as its budget. */
  ending?: Ending;
  /** The outcome's text is only the news itself, and not an answer to it. */
  showsNews?: boolean;
  /** The text with which the model called `loop_notify`. */
  notification?: string;
  usage?: Usage;
  /** How many tokens the next tick is sure to spend. */
  nextTickTokens?: number;
  /** How many tokens this run added to the conversation. */
  growth?: number;
}

export interface Answer {
  text: string;
  exitCode?: number;
  at: Date;
}

/** The result of one tick. */
export interface Tick extends Readonly<RunResult> {
  readonly number: number;
  /** When its latest look began, in ISO 8601. */
  readonly lookedAt: string;
  readonly result: TickResult;
  /** How many other ticks fell due before this one could run. */
  readonly merged: number;
  /** This is absent if the look found no news, or failed. */
  readonly news?: News;
  /** What --confirm has held back in this tick. */
  readonly blip?: Summary;
  readonly steps: Step[];
  /** The loop is past its budget or its cap of calls, so the news was shown without an answer. */
  readonly ranWithoutModel?: boolean;
  /** What was thrown, if the tick failed. */
  readonly error?: unknown;
  readonly previousAnswer?: Answer;
  /** The tick's news or result differs from that of the previous run. */
  readonly isChange: boolean;
  /** The tick found no news, or its run gave the same result as the previous one. */
  readonly hasSameResult: boolean;
  /** The tick has the same result, and any run has made the same tool calls as the previous one. */
  readonly isQuiet: boolean;
  /** Newer news was shown while the model worked on this answer. */
  readonly isOutOfDate: boolean;
  /** The machine was suspended after the look had begun. */
  readonly wasSuspended: boolean;
}
