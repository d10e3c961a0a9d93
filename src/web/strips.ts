import type { Session } from "../api.js";
import type { SessionEvent, TickResult } from "../chat/events.js";
import type { Mark, View } from "./view.js";

const LENGTH = 60;

const kindOf = (result: TickResult, quiet: boolean) =>
  result === "failed" ? "failed" : quiet || result === "cancelled" ? "quiet" : "news";

/** Each loop's last ticks, kept as they happen, because reading fifty histories on every update would be dear. */
export class Strips {
  private readonly strips = new Map<number, Mark[]>();

  constructor(private readonly session: Session) {
    for (const { id } of session.loops.list({ ended: true })) {
      const marks = session.loops
        .history(id)
        .flatMap(({ iteration, ticks, lastAt, result, quiet }) =>
          Array.from(
            { length: Math.min(ticks, LENGTH) },
            (_, step): Mark => ({ iteration: iteration + step, at: lastAt, kind: kindOf(result, quiet) }),
          ),
        );
      this.strips.set(id, marks.slice(-LENGTH));
    }
  }

  follow(event: SessionEvent): void {
    if (event.type === "loop_end") this.forgetOld();
    if (event.type !== "iteration_end" || event.loop === undefined) return;
    const mark: Mark = { iteration: event.iteration, at: event.time, kind: kindOf(event.result, event.quiet) };
    this.strips.set(event.loop, [...(this.strips.get(event.loop) ?? []), mark].slice(-LENGTH));
  }

  loops(): View["loops"] {
    const infos = this.session.loops.list({ ended: true }).sort((a, b) => a.id - b.id);
    return infos.map((info) => ({ ...info, strip: this.strips.get(info.id) ?? [] }));
  }

  private forgetOld(): void {
    const known = this.session.loops.list({ ended: true }).map(({ id }) => id);
    for (const id of this.strips.keys()) if (!known.includes(id)) this.strips.delete(id);
  }
}
