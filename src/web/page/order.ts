import { useRef } from "preact/hooks";
import type { ShownLoop } from "../view.js";
import { isFailing } from "./row.js";
import { state } from "./store.js";

const GROUPS = ["failing", "live", "ended"] as const;

/** A loop, and what it is sorted by, which may be older than the loop's data. */
export interface Place {
  loop: ShownLoop;
  group: (typeof GROUPS)[number];
  endRank: number;
}

/**
 * Returns the loops in display order, including open rows that the session has already forgotten. While a history is
 * open, no row moves down. If one left from above that history, scrolling could not always keep the history in place.
 */
export function useOrder(opened: number[], isFrozen: boolean): Place[] {
  const before = useRef<Place[]>([]);
  // A Map keeps each loop in its previous position.
  const places = new Map(before.current.map((place) => [place.loop.id, place]));
  for (const loop of state.view.loops) {
    const earlier = places.get(loop.id);
    const movesUp = isFailing(loop) && !opened.includes(loop.id);
    const staysPut = earlier && (isFrozen || (opened.length > 0 && !movesUp));
    places.set(loop.id, staysPut ? { ...earlier, loop } : placeOf(loop));
  }
  const known = [...places.values()].filter(
    ({ loop }) => isFrozen || state.view.loops.includes(loop) || opened.includes(loop.id),
  );
  before.current = isFrozen ? known : known.sort(byUrgency);
  return before.current;
}

function placeOf(loop: ShownLoop): Place {
  const liveGroup = isFailing(loop) ? "failing" : "live";
  return { loop, group: loop.state === "ended" ? "ended" : liveGroup, endRank: loop.facts.endRank };
}

/** Sorts failing loops first, then the other live ones, then the ended ones, and each group newest first. */
export const byUrgency = (a: Place, b: Place): number =>
  GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group) || b.endRank - a.endRank || b.loop.id - a.loop.id;
