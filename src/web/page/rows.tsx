import { useEffect, useRef, useState } from "preact/hooks";
import { SECOND } from "../../system/time/duration.js";
import type { ShownLoop } from "../view.js";
import { isFailing, Row } from "./row.js";
import { state, useUpdates } from "./store.js";
import { w } from "./words.js";

/** This many ended loops stay visible, because someone who comes back looks for the latest results. */
const UNFOLDED_ENDED = 3;
/** Rows keep their order for this long after the pointer moves, or a click might stop the wrong loop. */
const POINTER_MOVE_MS = 1500;
/** Rows keep their order for longer while the pointer rests on a button. */
const POINTER_REST_MS = 15_000;

export function Rows() {
  useUpdates();
  useClock();
  const [opened, setOpened] = useState<number[]>([]);
  const [isUnfolded, setUnfolded] = useState(false);
  const orderFrozenUntil = useRef(-Infinity);
  const loops = useOrder(opened, performance.now() < orderFrozenUntil.current);
  if (loops.length === 0) return <NoLoops />;

  const isOpen = ({ id }: ShownLoop) => opened.includes(id);
  const toggle = ({ id }: ShownLoop) =>
    setOpened(opened.includes(id) ? opened.filter((other) => other !== id) : [...opened, id]);
  const ended = loops.filter((loop) => loop.state === "ended").sort(byUrgency);
  // When the session ends, no loop is folded away, as they have all just ended.
  const older = state.connection === "ended" ? [] : ended.slice(UNFOLDED_ENDED).filter((loop) => !isOpen(loop));
  const shown = isUnfolded ? loops : loops.filter((loop) => !older.includes(loop));
  const lastOpen = shown.findLast(isOpen);
  const freezeOrder = ({ type, target }: Event) => {
    const mayYetClick = type === "pointermove" && (target as Element).matches(".actions button");
    orderFrozenUntil.current = performance.now() + (mayYetClick ? POINTER_REST_MS : POINTER_MOVE_MS);
  };
  return (
    <>
      <TroubleAbove loops={loops} />
      <ul class="rows" onPointerMove={freezeOrder} onPointerLeave={freezeOrder} onClickCapture={freezeOrder}>
        {shown.map((loop) => (
          <Row
            key={loop.id}
            loop={loop}
            isOpen={isOpen(loop)}
            isLastOpen={loop === lastOpen}
            onToggle={() => toggle(loop)}
          />
        ))}
      </ul>
      {older.length > 0 && (
        <button type="button" class="fold" aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
          {w.panel.endedBefore(older.length, older.filter(hasGoneWrong).length)}
        </button>
      )}
    </>
  );
}

/**
 * Names the failing loops that are above the window. They sort to the top, which scroll anchoring may have moved out of
 * view.
 */
function TroubleAbove({ loops }: { loops: ShownLoop[] }) {
  const isAbove = ({ id }: ShownLoop) => {
    const top = document.querySelector(`[data-loop="${id}"]`)?.getBoundingClientRect().top;
    return top !== undefined && top < 0;
  };
  const hidden = loops.filter(isFailing).filter(isAbove);
  if (hidden.length === 0) return null;
  return (
    <button type="button" class="trouble" onClick={() => scrollTo(0, 0)}>
      ↑ {hidden.map(({ id }) => `#${id}`).join(", ")} {w.panel.failing}
    </button>
  );
}

function NoLoops() {
  if (state.connection !== "live") return null;
  return (
    <div class="empty">
      <p>{w.panel.empty}</p>
      <code>/loop --bg 30s --changes /git status</code>
    </div>
  );
}

/** Renders twice a second, to update the countdowns. */
function useClock(): void {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), SECOND / 2);
    return () => clearInterval(timer);
  }, []);
}

/** Returns the loops in display order, including open rows that the session has already forgotten. */
function useOrder(opened: number[], isFrozen: boolean): ShownLoop[] {
  const before = useRef<ShownLoop[]>([]);
  // A Map keeps each loop in its previous position, with its latest data.
  const known = new Map([...before.current, ...state.view.loops].map((loop) => [loop.id, loop]));
  const loops = [...known.values()].filter((loop) => state.view.loops.includes(loop) || opened.includes(loop.id));
  before.current = isFrozen ? loops : loops.sort(byUrgency);
  return before.current;
}

const hasGoneWrong = ({ facts }: ShownLoop) => facts.verdict === "failed" || facts.verdict === "unmet";

/** Sorts failing loops first, then the other live ones, then the ended ones, and each group newest first. */
const byUrgency = (a: ShownLoop, b: ShownLoop): number =>
  groupOf(a) - groupOf(b) || b.facts.endRank - a.facts.endRank || b.id - a.id;

function groupOf(loop: ShownLoop): number {
  if (loop.state === "ended") return 2;
  return isFailing(loop) ? 0 : 1;
}
