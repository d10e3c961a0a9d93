import { useMemo, useRef } from "preact/hooks";
import { joined } from "../../messages/joined.js";
import type { ShownLoop } from "../view.js";
import { isFailing } from "./row.js";
import { state, useClock, useUpdates } from "./store.js";
import { w } from "./words.js";

const NEW_LOOP_MS = 8000;

/** Names the loops that are failing or have just started, if scrolling has left their rows above the view. */
export function Signpost() {
  useUpdates();
  useClock();
  const { loops } = state.view;
  const newest = useNewLoop(loops);
  const started = newest && isAbove(newest) && w.panel.started(newest.id);
  const failingIds = loops.filter((loop) => isFailing(loop) && isAbove(loop)).map(({ id }) => `#${id}`);
  const failing = failingIds.length > 0 && `${failingIds.join(", ")} ${w.panel.failing}`;
  if (!started && !failing) return null;
  return (
    <button type="button" class={failing ? "signpost trouble" : "signpost"} onClick={scrollToTop}>
      ↑ {joined([started, failing], " · ")}
    </button>
  );
}

/** Returns the newest loop for a few seconds after it has come, unless it was there when the page opened. */
function useNewLoop(loops: ShownLoop[]): ShownLoop | undefined {
  const newest = loops.at(-1);
  const idAtFirst = useRef(newest?.id);
  const cameAt = useMemo(() => performance.now(), [newest?.id]);
  const isNew = newest?.id !== idAtFirst.current && performance.now() - cameAt < NEW_LOOP_MS;
  return isNew ? newest : undefined;
}

function isAbove({ id }: ShownLoop): boolean {
  const topOf = (selector: string) => document.querySelector(selector)?.getBoundingClientRect().top ?? Infinity;
  return topOf(`[data-loop="${id}"] h3`) < topOf(".panes");
}

function scrollToTop(): void {
  for (const scroller of document.querySelectorAll(".panes, .list")) scroller.scrollTo(0, 0);
}
