import { briefOf, Failure } from "../../system/failure.js";
import { formatLength } from "../../system/time/duration.js";
import type { LoopContext } from "../base/context.js";
import type { Observer } from "../journal/observer.js";
import { Outages } from "../journal/outages.js";
import type { Look } from "../output/look.js";
import { asReason } from "./failing.js";
import { LookTimes } from "./look-times.js";

export const now = (): string => new Date().toISOString();

/** Follows whether a watch's commands answer at all, and begins an outage when they hang or cannot run. */
export class Check {
  readonly outages = new Outages();
  readonly times = new LookTimes();

  constructor(private readonly listener: Pick<Observer, "onHang" | "onSlowStart">) {}

  /**
   * Runs `look`, and returns any failure as a value. A look that takes far longer than usual, and at least `leastMs`,
   * begins an outage and goes on.
   */
  async timed<Seen extends { looks: Look[] }>(
    look: () => Promise<Seen | undefined>,
    leastMs = 0,
  ): Promise<Seen | Failure | undefined> {
    const since = now();
    const hangMs = Math.max(this.times.hangMs, leastMs);
    const timer = setTimeout(() => this.onSlowLook(since, hangMs), hangMs);
    try {
      const seen = await look();
      if (seen) this.times.add(seen.looks);
      return seen;
    } catch (error) {
      if (error instanceof Failure) return error;
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Notes a look that has given no output, and returns its failure. One that was only cut off has not failed. */
  noteFailure({ signal }: LoopContext, failure: Failure, since: string): Failure {
    const wasCutOff = signal.aborted && !(signal.reason instanceof Failure);
    if (!wasCutOff) this.outages.onFailure({ since, reason: asReason(briefOf(failure)), hasOutput: false });
    return failure;
  }

  private onSlowLook(since: string, ms: number): void {
    if (this.outages.current) return;
    const time = formatLength(ms);
    if (!this.times.isKnown) {
      this.listener.onSlowStart?.(time);
      return;
    }
    this.outages.onFailure({ since, reason: `not answering for ${time}`, hasOutput: false });
    this.listener.onHang?.();
  }
}
