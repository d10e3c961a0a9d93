import { useEffect, useRef, useState } from "preact/hooks";
import type { LoopRun } from "../../events/events.js";
import { describeTotals } from "../../messages/usage.js";
import { formatTime } from "../../system/time/duration.js";
import { call } from "./api.js";
import { Markdown } from "./markdown.js";
import { state, useUpdates } from "./store.js";
import { w } from "./words.js";

const MOST_ROWS = 201;
const DIFF_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

const timeOf = (iso: string) => <time dateTime={iso}>{formatTime(new Date(iso))}</time>;

interface Props {
  id: number;
  line: string;
  /** Says when there is more to fetch. */
  ticks: number;
  isRunning: boolean;
}

/** The latest news is open at first. Of what comes later, only an answer that is being written opens by itself. */
export function History({ id, line, ticks, isRunning }: Props) {
  const firstOpen = useRef<number>(undefined);
  useUpdates((event) => "loop" in event && event.loop === id);
  const [runs, setRuns] = useState<LoopRun[]>();
  useEffect(() => {
    let isWanted = true;
    // The last row may have grown.
    const from = runs?.at(-1)?.iteration ?? 0;
    const older = (runs ?? []).filter(({ iteration }) => iteration < from);
    const merge = ({ history }: { history: LoopRun[] }) => {
      if (isWanted) setRuns([...older, ...history].slice(-MOST_ROWS));
    };
    call<{ history: LoopRun[] }>(`loops/${id}?from=${from}`).then(merge, () => {});
    return () => {
      isWanted = false;
    };
  }, [ticks]);

  if (!runs) return null;
  const draft = state.drafts.get(id);
  const newest = runs.at(-1);
  const isBeingWritten = draft && draft.iteration >= (newest ? newest.iteration + newest.ticks : 0);
  const shown = runs.filter(({ result }) => result !== "cancelled").toReversed();
  firstOpen.current ??= shown.find(({ quiet }) => !quiet)?.iteration;
  const rows = shown.map((run) =>
    run.quiet ? (
      <li key={run.iteration} class="quiet">
        <span class="number">{run.iteration}</span> {timeOf(run.at)}{" "}
        {run.result === "skipped" ? w.noChange : w.sameAgain}{" "}
        {run.ticks > 1 && w.timesUntil(run.ticks, formatTime(new Date(run.lastAt)))}
      </li>
    ) : (
      <Iteration
        key={run.iteration}
        run={run}
        isReply={run.usage.requests > 0 && run.result === "ran"}
        opens={run.iteration === firstOpen.current}
      />
    ),
  );
  if (isBeingWritten) {
    const run = { iteration: draft.iteration, text: w.states.running, answer: draft.text };
    rows.unshift(
      <Iteration key={draft.iteration} run={run} isReply={draft.isReply} opens={draft.isReply || rows.length === 0} />,
    );
  }
  return (
    <div class="history">
      <code>{line}</code>
      {rows.length > 0 ? <ol>{rows}</ol> : <p class="facts">{isRunning ? w.states.running : w.panel.noRuns}</p>}
    </div>
  );
}

type Shown = Pick<LoopRun, "iteration" | "text" | "answer"> & Partial<LoopRun>;

function Iteration({ run, isReply, opens }: { run: Shown; isReply: boolean; opens: boolean }) {
  const [isOpen, setOpen] = useState(opens);
  useEffect(() => setOpen((was) => was || opens), [opens]);
  const { iteration, at, text, change, isDiff, answer, usage, result = "" } = run;
  return (
    <li class={result}>
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <span class="number">{iteration}</span> {at && timeOf(at)} {text}
        </summary>
        {isOpen && (
          <div class="body">
            {change && <pre>{isDiff ? coloured(change) : change}</pre>}
            {answer && (isReply ? <Markdown text={answer} /> : <pre>{answer}</pre>)}
            {usage && usage.requests > 0 && <p class="facts">{describeTotals(w, usage)}</p>}
          </div>
        )}
      </details>
    </li>
  );
}

const coloured = (diff: string) =>
  diff
    .trimEnd()
    .split("\n")
    .map((line, at) => <span key={at} class={`line ${DIFF_CLASSES[line.charAt(0)] ?? ""}`}>{`${line}\n`}</span>);
