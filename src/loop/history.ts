import type { TickResult } from "../chat/events.js";
import type { Tick } from "./parts.js";

const REMEMBERED_TICKS = 20;

export interface PastTick {
  at: Date;
  result: TickResult;
  merged: number;
  text: string;
}

export class History {
  readonly ticks: PastTick[] = [];

  add({ result, merged }: Tick, text: string): void {
    if (this.ticks.push({ at: new Date(), result, merged, text }) > REMEMBERED_TICKS) this.ticks.shift();
  }
}
