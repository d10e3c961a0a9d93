import { Schedule } from "./schedule.js";

/** A schedule whose ticks come from events, so the next one can come at any moment and cannot be taken early. */
export abstract class EventSchedule extends Schedule {
  override soonestTickAt(): number {
    return this.clock.elapsed();
  }
}
