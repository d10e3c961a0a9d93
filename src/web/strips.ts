import type { Session } from "../api.js";
import type { LoopRun, SessionEvent } from "../events/events.js";
import { type Mark, type ShownLoop, STRIP_LENGTH } from "./view.js";

function markOf({ result, quiet }: Pick<LoopRun, "result" | "quiet">, isFailing = false): Mark {
  if (result === "failed" || isFailing) return "failed";
  return quiet || result === "cancelled" ? "quiet" : "news";
}

/** Keeps each loop's last ticks as they happen, because reading fifty histories on every update would be slow. */
export class Strips {
  private readonly strips = new Map<number, Mark[]>();

  constructor(private readonly session: Session) {
    for (const { id } of session.loops.list({ ended: true })) {
      const marks = session.loops
        .history(id)
        .flatMap((run) => Array(Math.min(run.ticks, STRIP_LENGTH)).fill(markOf(run, run.gist?.check?.isFailing)));
      this.strips.set(id, marks.slice(-STRIP_LENGTH));
    }
  }

  onEvent(event: SessionEvent): void {
    if (event.type === "loop_end") this.forgetOld();
    if (event.type !== "iteration_end" || event.loop === undefined) return;
    this.strips.set(
      event.loop,
      [...(this.strips.get(event.loop) ?? []), markOf(event, event.failing)].slice(-STRIP_LENGTH),
    );
  }

  loops(): ShownLoop[] {
    const infos = this.session.loops.list({ ended: true }).sort((a, b) => a.id - b.id);
    return infos.map((info) => ({ ...info, strip: this.strips.get(info.id) ?? [] }));
  }

  private forgetOld(): void {
    const known = this.session.loops.list({ ended: true }).map(({ id }) => id);
    for (const id of this.strips.keys()) if (!known.includes(id)) this.strips.delete(id);
  }
}
