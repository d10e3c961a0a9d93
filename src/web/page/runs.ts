import { useEffect, useRef, useState } from "preact/hooks";
import type { LoopInfo, LoopRun } from "../../events/events.js";
import { completedTicks } from "../../messages/loop.js";
import { call } from "./api.js";
import { state } from "./store.js";

const NEWEST_KEPT = 201;

/** A row of a history, or an iteration that is not in it yet and has no `result`. */
export type HistoryRow = Pick<LoopRun, "iteration" | "at"> & Partial<LoopRun> & { key: string };

interface Fetched {
  runs: LoopRun[];
  /**
   * The ticks from before a restart. Under --state they are included in the history's numbers, but not in those of
   * events.
   */
  earlierTicks: number;
  version: string;
}

/** Histories are cached when the session ends, because one that the user closes could not be fetched again. */
const lastFetched = new Map<number, Fetched>();

/**
 * Fetches a loop's history, oldest first. One fetch runs at a time, and a failed one is retried at the next refresh.
 */
export function useRuns(
  loop: LoopInfo,
  keepUpTo: () => number,
): { runs: HistoryRow[] | undefined; hasFailed: boolean } {
  const [known, setKnown] = useState(lastFetched.get(loop.id));
  const [hasFailed, setFailed] = useState(false);
  const isFetching = useRef(false);
  const kept = useRef(keepUpTo);
  kept.current = keepUpTo;
  const version = `${completedTicks(loop)} ${loop.last?.at} ${loop.last?.result} ${loop.last?.text}`;

  async function fetchRuns(): Promise<void> {
    const from = firstToChange(known?.runs ?? []);
    const older = known?.runs.filter(({ iteration }) => iteration < from) ?? [];
    isFetching.current = true;
    const answer = await call<LoopInfo & { history: LoopRun[] }>(`loops/${loop.id}?from=${from}`).catch(() => {});
    isFetching.current = false;
    setFailed(!answer);
    if (!answer) return;
    const runs = trimmed([...older, ...answer.history], kept.current());
    setKnown({ runs, earlierTicks: ticksIn(runs) - completedTicks(answer), version });
  }

  useEffect(() => {
    const isBehind = known?.version !== version;
    const hasEnded = state.connection === "ended";
    if (hasEnded && known) lastFetched.set(loop.id, known);
    if (!hasEnded && isBehind && !isFetching.current) void fetchRuns();
  }, [state.view, known]);
  return { runs: known && withKeys(withDrafts(known, loop.id)), hasFailed };
}

/** Rows that wait get their answers, and the row of the last tick may have grown. */
function firstToChange(runs: LoopRun[]): number {
  const firstWaiting = runs.find(({ result }) => result === "waiting");
  return Math.min(firstWaiting?.iteration ?? Infinity, lastEndedIn(runs)?.iteration ?? 0);
}

const lastEndedIn = (runs: LoopRun[]) => runs.findLast(({ ticks }) => ticks > 0);

const trimmed = (runs: LoopRun[], keepUpTo: number) =>
  runs.filter(({ iteration }, index) => iteration <= keepUpTo || index >= runs.length - NEWEST_KEPT);

// An interrupted iteration is not counted, because the next one reuses its number.

function ticksIn(runs: LoopRun[]): number {
  const last = lastEndedIn(runs);
  if (!last) return 0;
  return last.iteration - 1 + (last.result === "cancelled" ? 0 : last.ticks);
}

function withKeys(runs: Omit<HistoryRow, "key">[]): HistoryRow[] {
  let attempt = 0;
  return runs.map((run, index) => {
    attempt = runs[index - 1]?.iteration === run.iteration ? attempt + 1 : 0;
    return { ...run, key: `${run.iteration}.${attempt}` };
  });
}

/**
 * Adds the drafts that have some output, each in place of the row that waits for it. Others get no row, as most of them
 * end up in the quiet row before them.
 */
function withDrafts({ runs, earlierTicks }: Fetched, id: number): Omit<HistoryRow, "key">[] {
  const knownUntil = lastEndedIn(runs)?.lastAt ?? "";
  const drafts = state.drafts.of(id).filter(({ startedAt, steps }) => startedAt > knownUntil && steps.length > 0);
  const rows: Omit<HistoryRow, "key">[] = [...runs];
  for (const { iteration: number, startedAt, steps, result } of drafts) {
    const iteration = earlierTicks + number;
    const end = rows.findLastIndex((row) => row.iteration <= iteration) + 1;
    const before = rows[end - 1];
    const own = before?.result === "waiting" ? before : undefined;
    if (own) rows[end - 1] = { ...own, iteration, steps, result };
    else rows.splice(end, 0, { iteration, at: startedAt, steps, result });
  }
  return rows;
}
