import type { SessionEvent, Step } from "../../events/events.js";

const MAX_STEP_LENGTH = 1 << 16;
/**
 * Several drafts are kept, because the next iteration may begin before the history of the last one has been fetched.
 */
const MAX_DRAFTS_PER_LOOP = 3;

/** The output of an iteration that is not in the fetched history yet. */
export interface Draft {
  iteration: number;
  startedAt: string;
  steps: Step[];
  /** A cancel is noted here, because the end of the session leaves no time to fetch it. */
  result?: "cancelled";
}

export class Drafts {
  private readonly byLoop = new Map<number, Draft[]>();

  /** Returns a loop's drafts, oldest first. */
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
  // A tool call is shown as soon as it starts, also while it waits for approval. The status "done" adds no label to it.
  if (event.type === "tool_start") steps.push({ kind: "call", text: `${event.name} ${event.subject}`, status: "done" });
  if (event.type === "tool_end" && last?.kind === "call") {
    const { status, exitCode, reason } = event;
    Object.assign(last, { status, exitCode, reason });
  }
  if (event.type !== "reply" && event.type !== "output") return;
  if (last?.kind === event.type) last.text = (last.text + event.text).slice(-MAX_STEP_LENGTH);
  else steps.push({ kind: event.type, text: event.text });
}
