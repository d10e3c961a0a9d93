import type { Outcome } from "../chat/events.js";
import { usageError } from "../system/failure.js";
import type { Loop } from "./loop.js";

const MOST_LOOPS = 50;
const REMEMBERED_ENDED = 20;

/** A session's loops by id. The last few that ended stay, so that their ticks can still be looked up. */
export class LoopRegistry {
  lastId = 0;
  /** Decides a script's exit status, however many loops end after it. */
  unmetInBackground?: Outcome;
  private readonly loops = new Map<number, Loop>();

  add(create: (id: number) => Loop): Loop {
    const loop = create(this.lastId + 1);
    if (loop.plan.background && this.live().filter(({ plan }) => plan.background).length >= MOST_LOOPS) {
      throw usageError(`there are already ${MOST_LOOPS} background loops; /loop stop ID ends one`);
    }
    for (const { id } of this.ended().slice(0, -REMEMBERED_ENDED)) this.loops.delete(id);
    this.loops.set(++this.lastId, loop);
    return loop;
  }

  remove(loop: Loop): void {
    this.loops.delete(loop.id);
  }

  all(): Loop[] {
    return [...this.loops.values()];
  }

  live(): Loop[] {
    return this.all().filter(({ state }) => state !== "ended");
  }

  active(): Loop[] {
    return this.all().filter(({ isActive }) => isActive);
  }

  ended(): Loop[] {
    return this.all().filter(({ state }) => state === "ended");
  }

  find(id: string | number): Loop {
    const loop = /^#?\d+$/.test(`${id}`) && this.loops.get(Number(`${id}`.replace("#", "")));
    if (loop) return loop;
    const ids = this.live().map((live) => live.id);
    throw usageError(`no loop "${id}". ${ids.length ? `Loops: ${ids.join(", ")}` : "There are no loops."}`);
  }
}
