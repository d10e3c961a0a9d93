import type { ModelChoice } from "../../chat/endpoint/endpoint.js";
import type { Meter } from "../budget.js";
import type { LoopContext } from "../context.js";
import type { Answer, News, Work } from "../tick.js";

/** Deals with the news. */
export interface Body {
  readonly callsModel: boolean;
  /** It lets other model turns go first. */
  readonly waitsInLine?: boolean;
  run(ctx: LoopContext, job: Job): Promise<Work>;
}

export interface Job {
  model: ModelChoice;
  meter: Meter;
  news: News;
  lastAnswer: Answer | undefined;
  onTurnStart(): void;
  ring(headline: string): void;
  /** Waits out a Retry-After, and rejects if the answer is no longer worth it. */
  waitOut(ms: number): Promise<void>;
}
