import type { SessionEvent } from "../../events/events.js";

const MAX_WAITING_BLOCKS = 500;
const UNSHOWN = ["loop_state", "loop_info", "loop_wait", "iteration_end"];
const DEPTH: Partial<Record<SessionEvent["type"], number>> = {
  turn_start: 1,
  turn_end: -1,
  command_start: 1,
  command_end: -1,
};

/**
 * Passes foreground events straight on. A background iteration is buffered until it is complete and the foreground is
 * between replies.
 */
export function inBlocks(render: (event: SessionEvent) => void): (event: SessionEvent) => void {
  const unfinished = new Map<number | undefined, SessionEvent[]>();
  const ready: SessionEvent[][] = [];
  let foregroundDepth = 0;

  const buffer = (event: SessionEvent) => {
    if (event.type === "iteration_start") unfinished.set(event.loop, []);
    const block = unfinished.get(event.loop);
    if (!block) {
      if (!UNSHOWN.includes(event.type)) ready.push([event]);
      return;
    }
    block.push(event);
    if (event.type === "iteration_end") {
      unfinished.delete(event.loop);
      ready.push(block);
    }
  };

  return (event) => {
    if (event.background && event.type !== "loop_start") buffer(event);
    else {
      foregroundDepth += DEPTH[event.type] ?? 0;
      render(event);
    }
    // Past the limit, blocks are shown anyway, because `/run tail -f` can keep the foreground busy for days.
    if (foregroundDepth !== 0 && ready.length <= MAX_WAITING_BLOCKS) return;
    const released = ready.splice(0).flat();
    for (const event of released) render(event);
  };
}
