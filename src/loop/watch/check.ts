import type { Summary } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { ROW_LENGTH } from "../../messages/summary.js";
import { briefOf, Failure } from "../../system/failure.js";
import { oneLine } from "../../system/text/plain-text.js";
import { DAY, formatLength, now, SECOND } from "../../system/time/duration.js";
import type { LoopContext } from "../base/context.js";
import type { Observer } from "../journal/observer.js";
import { Outages } from "../journal/outages.js";
import type { Look } from "../output/look.js";
import { safeWordsOf } from "../wording/name.js";
import { NewsLine } from "../wording/news-line.js";
import { LookTimes } from "./look-times.js";

const MAX_REASON_LENGTH = 100;
/** A timer that is later than this shows that the process itself was held up. */
const MAX_LATENESS_MS = SECOND;

/** Begins and ends the outages of a watch, by how its looks go. */
export class Check {
  readonly outages = new Outages();
  readonly times = new LookTimes();
  private newsLine?: NewsLine;

  constructor(
    private readonly config: LoopConfig,
    private readonly listener: Pick<Observer, "onHang" | "onSlowStart">,
  ) {}

  /**
   * Runs `look`, and returns any failure as a value. A look that takes far longer than usual, and at least `leastMs`,
   * begins an outage and goes on.
   */
  async timed<Seen extends { looks: Look[]; failure?: string }>(
    look: () => Promise<Seen | undefined>,
    leastMs = 0,
  ): Promise<Seen | Failure | undefined> {
    const since = now();
    const hangMs = Math.min(DAY, Math.max(this.times.hangMs, leastMs));
    const cancel = afterRunningFor(hangMs, () => this.onSlowLook(since, hangMs));
    try {
      const seen = await look();
      if (seen && !seen.failure) this.times.add(seen.looks);
      return seen;
    } catch (error) {
      if (error instanceof Failure) return error;
      throw error;
    } finally {
      cancel();
    }
  }

  /** Notes a look whose commands have exited, with the reason for any `failure`. */
  noteOutput(ctx: LoopContext, looks: Look[], failure: string | undefined, since: string): void {
    const { outages } = this;
    if (failure) outages.onFailure({ since, reason: this.asReason(ctx, failure), hasOutput: true });
    // The output goes with the recovery, because "OK again" alone reads as an all clear even if that is bad.
    else if (outages.current) outages.end(since, this.summaryOf(ctx, looks).seen ?? {});
  }

  /** Sums up what the looks show, rather than how it has changed. */
  summaryOf(ctx: LoopContext, looks: Look[]): Summary {
    const text = looks.map(({ output }) => output.excerpt).join("");
    const exitCode = looks.find(({ output }) => output.exitCode)?.output.exitCode;
    return this.newsLineFor(ctx).ofEntry({ text, isDiff: false, exitCode }, ROW_LENGTH);
  }

  /** Notes a look that has given no output, and returns its failure. One that was only cut off has not failed. */
  noteFailure(ctx: LoopContext, failure: Failure, since: string): Failure {
    const wasCutOff = ctx.signal.aborted && !(ctx.signal.reason instanceof Failure);
    if (!wasCutOff) this.outages.onFailure({ since, reason: this.asReason(ctx, briefOf(failure)), hasOutput: false });
    return failure;
  }

  /** The NewsLine is kept, because making one checks the command's words against the file system. */
  newsLineFor({ session }: LoopContext): NewsLine {
    this.newsLine ??= new NewsLine(this.config, safeWordsOf(this.config, session));
    return this.newsLine;
  }

  /** Commands are replaced first, since a cut could leave a part that is no longer recognized. */
  private asReason(ctx: LoopContext, text: string): string {
    return oneLine(this.newsLineFor(ctx).withoutCommands(text), MAX_REASON_LENGTH);
  }

  private onSlowLook(since: string, ms: number): void {
    if (this.outages.current) return;
    if (this.times.recent.length === 0) {
      this.listener.onSlowStart?.(formatLength(ms));
      return;
    }
    this.outages.onFailure({ since, reason: "", hasOutput: false });
    this.listener.onHang?.();
  }
}

/** Calls `action` after `ms`, and starts again if the process was suspended. Returns the function that cancels it. */
function afterRunningFor(ms: number, action: () => void): () => void {
  let timer: NodeJS.Timeout;
  const start = () => {
    const latest = performance.now() + ms + MAX_LATENESS_MS;
    timer = setTimeout(() => (performance.now() > latest ? start() : action()), ms);
  };
  start();
  return () => clearTimeout(timer);
}
