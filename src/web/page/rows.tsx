import { useState } from "preact/hooks";
import type { ShownLoop } from "../view.js";
import { byUrgency, useOrder } from "./order.js";
import { Row } from "./row.js";
import { state, useClock, useUpdates } from "./store.js";
import { w } from "./words.js";

/** This many ended loops stay visible, because someone who comes back looks for the latest results. */
const UNFOLDED_ENDED = 3;
/** Rows keep their places while the pointer is on them, and for this long after, since a finger leaves at once. */
const HOLD_MS = 1500;

export function Rows() {
  useUpdates();
  useClock();
  const [opened, setOpened] = useState<number[]>([]);
  const [isUnfolded, setUnfolded] = useState(false);
  const [heldUntil, setHeldUntil] = useState(-Infinity);
  const isHeld = performance.now() < heldUntil;
  const places = useOrder(opened, isHeld);
  const loops = places.map(({ loop }) => loop);
  if (loops.length === 0) return <NoLoops />;

  const isOpen = ({ id }: ShownLoop) => opened.includes(id);
  const toggle = ({ id }: ShownLoop) =>
    setOpened(opened.includes(id) ? opened.filter((other) => other !== id) : [...opened, id]);
  const ended = places
    .filter(({ group }) => group === "ended")
    .sort(byUrgency)
    .map(({ loop }) => loop);
  // When the session ends, no loop is folded away, as they have all just ended.
  const older = state.connection === "ended" ? [] : ended.slice(UNFOLDED_ENDED).filter((loop) => !isOpen(loop));
  const shown = isUnfolded ? loops : loops.filter((loop) => !older.includes(loop));
  const lastOpen = shown.findLast(isOpen);
  const hold = () => setHeldUntil(Infinity);
  const release = () => setHeldUntil(performance.now() + HOLD_MS);
  return (
    <>
      <ul class="rows" onPointerOver={hold} onPointerLeave={release}>
        {shown.map((loop) => (
          <Row
            key={loop.id}
            loop={loop}
            isOpen={isOpen(loop)}
            isLastOpen={loop === lastOpen}
            isHeld={isHeld}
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

function NoLoops() {
  if (state.connection !== "live") return null;
  return (
    <div class="empty">
      <p>{w.panel.empty}</p>
      <code>/loop --bg 30s --changes /git status</code>
    </div>
  );
}

const hasGoneWrong = ({ facts }: ShownLoop) => facts.verdict === "failed" || facts.verdict === "unmet";
