import type { SessionEvent, Step } from "../../events/events.js";

const MAX_STEP_LENGTH = 1 << 16;
/** A history is fetched a little after an iteration ends, and by then the next may have begun. */
const MAX_DRAFTS_PER_LOOP = 3;

/** What an iteration has written, for as long as no history has it. */
export interface Draft {
  iteration: number;
  startedAt: string;
  steps: Step[];
  /** The end of the session leaves no time to fetch this. */
  result?: "cancelled";
}

export class Drafts {
  private readonly byLoop = new Map<number, Draft[]>();

  /** Oldest first. */
  of(loop: number): Draft[] {
    return this.byLoop.get(loop) ?? [];
  }

  onEvent(event: SessionEvent): void {
    if (event.loop === undefined) return;
    const drafts = this.of(event.loop);
    const latest = drafts.at(-1);
    if (event.type === "iteration_start") {
      const begun = { iteration: event.iteration, startedAt: event.time, steps: [] };
      this.byLoop.set(event.loop, [...drafts, begun].slice(-MAX_DRAFTS_PER_LOOP));
    } else if (event.type === "iteration_end") {
      if (latest?.iteration !== event.iteration) return;
      if (event.quiet) drafts.pop();
      if (event.result === "cancelled") latest.result = event.result;
    } else if (latest) addStep(latest.steps, event);
  }

  forget(isGone: (loop: number) => boolean): void {
    for (const loop of this.byLoop.keys()) if (isGone(loop)) this.byLoop.delete(loop);
  }
}

function addStep(steps: Step[], event: SessionEvent): void {
  const last = steps.at(-1);
  // A call shows as it starts, and so while it waits for approval. Like one that is done, it has no remark.
  if (event.type === "tool_start") steps.push({ kind: "call", text: `${event.name} ${event.subject}`, status: "done" });
  if (event.type === "tool_end" && last?.kind === "call") last.status = event.status;
  if (event.type !== "reply" && event.type !== "output") return;
  if (last?.kind === event.type) last.text = (last.text + event.text).slice(-MAX_STEP_LENGTH);
  else steps.push({ kind: event.type, text: event.text });
}
