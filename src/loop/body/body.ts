import type { ModelChoice } from "../../chat/endpoint/endpoint.js";
import type { LoopContext } from "../base/context.js";
import type { SentNews } from "../base/notifier.js";
import type { Answer, News, RunResult } from "../base/tick.js";
import type { BudgetMeter } from "./budget.js";

/** The part of a loop that runs on news: a prompt, a command, or just showing the news. */
export interface Body {
  readonly callsModel: boolean;
  /** Whether the body waits until other turns have finished with the model. */
  readonly waitsInQueue?: boolean;
  run(ctx: LoopContext, job: RunInput): Promise<RunResult>;
}

export interface RunInput {
  model: ModelChoice;
  meter: BudgetMeter;
  news: News;
  lastAnswer: Answer | undefined;
  lastNotified: SentNews | undefined;
  /** The news is only a part of the whole, so it cannot show that trouble is over. */
  isPart?: boolean;
  onTurnStart(): void;
  sendNotification(text: string, isOver: boolean): void;
  /** Waits out a Retry-After, and rejects if the answer is no longer worth it. */
  waitOut(ms: number): Promise<void>;
}
