import type { Pace } from "../../events/facts.js";
import { DAY } from "../../system/time/duration.js";
import { Schedule } from "./schedule.js";

/** The schedule for --at with no interval. The loop ends because its count is one. */
export class OnceSchedule extends Schedule {
  readonly pace: Pace = { kind: "once" };
  readonly minGapMs = DAY;
  override readonly startsAtOnce = true;

  dueAt(): number {
    return 0;
  }

  take(leadMs = 0): number {
    return leadMs === 0 && this.clock.elapsed() >= 0 ? 1 : 0;
  }

  restart(): void {}
}
