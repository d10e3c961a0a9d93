import type { SessionEvent } from "../../events/events.js";

const MOST_HELD_BLOCKS = 500;
const UNSHOWN = ["loop_state", "loop_info", "loop_wait", "iteration_end"];
const DEPTH: Partial<Record<SessionEvent["type"], number>> = {
  turn_start: 1,
  turn_end: -1,
  command_start: 1,
  command_end: -1,
};

/**
 * Passes foreground events straight on. A background iteration is held until it is whole, and then until
 * the foreground is between replies.
 */
export function inBlocks(render: (event: SessionEvent) => void): (event: SessionEvent) => void {
  const growing = new Map<number | undefined, SessionEvent[]>();
  const ready: SessionEvent[][] = [];
  let busy = 0;

  const hold = (event: SessionEvent) => {
    if (event.type === "iteration_start") growing.set(event.loop, []);
    const block = growing.get(event.loop);
    if (!block) {
      if (!UNSHOWN.includes(event.type)) ready.push([event]);
      return;
    }
    block.push(event);
    if (event.type === "iteration_end") {
      growing.delete(event.loop);
      ready.push(block);
    }
  };

  return (event) => {
    if (event.background && event.type !== "loop_start") hold(event);
    else {
      busy += DEPTH[event.type] ?? 0;
      render(event);
    }
    // `/run tail -f` can hold the foreground for days, and memory has to stay bounded.
    if (busy !== 0 && ready.length <= MOST_HELD_BLOCKS) return;
    const released = ready.splice(0).flat();
    for (const held of released) render(held);
  };
}
