import { Schedule } from "./schedule.js";

/** Its ticks are brought by events, which can come at any moment and cannot be taken ahead. */
export abstract class EventSchedule extends Schedule {
  override takeAhead(): number {
    return 0;
  }

  override soonestTickAt(): number {
    return this.clock.elapsed();
  }
}
