import { Fragment } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { LoopRun, Step } from "../../events/events.js";
import { joined } from "../../messages/joined.js";
import { describeFlaw } from "../../messages/loop.js";
import { describeGap, describeStep } from "../../messages/status.js";
import { describeRun, describeSummary } from "../../messages/summary.js";
import { describeTotals } from "../../messages/usage.js";
import { formatTime } from "../../system/time/duration.js";
import type { ShownLoop } from "../view.js";
import { Markdown } from "./markdown.js";
import { Output } from "./output.js";
import { type HistoryRow, useRuns } from "./runs.js";
import { state, useUpdates } from "./store.js";
import { w } from "./words.js";

const ROWS_AT_FIRST = 10;
/** Past this many rows, old ones are dropped even if they are above the view, or the list would grow for ever. */
const MAX_ROWS = 1000;

export const timeOf = (iso: string) => <time dateTime={iso}>{formatTime(new Date(iso))}</time>;

/** Shows a loop's history oldest first, so that new rows do not push away what is being read. */
export function History({ loop, mayGrow }: { loop: ShownLoop; mayGrow: boolean }) {
  useUpdates((event) => "loop" in event && event.loop === loop.id);
  /** Maps the key of each open row to its iteration. */
  const [opened, setOpened] = useState(new Map<string, number>());
  const box = useRef<HTMLDivElement>(null);
  const { runs, hasFailed } = useRuns(loop, () => Math.max(0, ...opened.values(), lastInView(box.current)));
  const [firstShown, setFirstShown] = useState<number>();
  const rows = runs ?? [];

  const setOpen = ({ key, iteration }: HistoryRow, isOpen: boolean) =>
    setOpened((before) => {
      const after = new Map(before);
      if (isOpen) after.set(key, iteration);
      else after.delete(key);
      return after;
    });
  const openAlone = (row: HistoryRow | undefined) => {
    if (row && !rows.some(({ key }) => opened.has(key))) setOpen(row, true);
  };
  // If no row is open, the latest news opens at first, and later an answer opens as it starts.
  const answering = loop.facts.callsModel ? rows.findLast(({ result }) => !result) : undefined;
  const latest = rows.findLast(({ quiet, ticks }) => ticks && !quiet) ?? rows.at(-1);
  useEffect(() => openAlone(answering ?? latest), [latest !== undefined]);
  useEffect(() => openAlone(answering), [answering?.at]);
  useEffect(() => {
    if (runs) setFirstShown(runs.at(-ROWS_AT_FIRST)?.iteration ?? 0);
  }, [runs !== undefined]);

  // A history above another open one keeps its height and scrolls, so that it does not push the other down.
  const hasFixedHeight = !mayGrow && firstShown !== undefined;
  useLayoutEffect(() => {
    const element = box.current as HTMLElement;
    element.style.height = hasFixedHeight ? `${element.offsetHeight}px` : "";
  }, [hasFixedHeight]);

  const shown = firstShown === undefined ? [] : rows.filter(({ iteration }) => iteration >= firstShown);
  const earlier = firstShown === undefined ? 0 : rows.length - shown.length;
  const note = describeEmpty(loop, runs?.length, hasFailed);
  return (
    <>
      <div ref={box} class={hasFixedHeight ? "history held" : "history"}>
        <code>{loop.line}</code>
        {earlier > 0 && (
          <button type="button" class="fold" onClick={() => setFirstShown(0)}>
            {w.panel.showEarlier(earlier)}
          </button>
        )}
        <ol>
          {shown.map((row, index) => (
            <Fragment key={row.key}>
              <Gap before={rows[earlier + index - 1]} after={row} />
              {row.quiet ? (
                <Quiet run={row as LoopRun} />
              ) : (
                <Iteration run={row} isOpen={opened.has(row.key)} setOpen={(is) => setOpen(row, is)} />
              )}
            </Fragment>
          ))}
        </ol>
        {note && <p class="facts">{note}</p>}
      </div>
      {hasFixedHeight && <NewsBelow box={box.current as HTMLElement} />}
    </>
  );
}

/** Counts the rows with news that a history of fixed height hides. It always takes its space, so as to move nothing. */
function NewsBelow({ box }: { box: HTMLElement }) {
  const { bottom } = box.getBoundingClientRect();
  const hidden = [...box.querySelectorAll("summary")].filter((row) => row.getBoundingClientRect().bottom > bottom + 1);
  const style = { visibility: hidden.length > 0 ? "visible" : "hidden" };
  return (
    <button type="button" class="unseen" style={style} onClick={() => box.scrollTo(0, box.scrollHeight)}>
      {w.panel.newsBelow(hidden.length)}
    </button>
  );
}

/**
 * Returns the last iteration that is not below the window. Dropping any row up to there would move the visible ones.
 */
function lastInView(box: HTMLElement | null): number {
  const rows = [...(box?.querySelectorAll<HTMLElement>("[data-iteration]") ?? [])];
  if (rows.length > MAX_ROWS) return 0;
  const last = rows.findLast((row) => row.getBoundingClientRect().top < innerHeight);
  return Number(last?.dataset.iteration ?? 0);
}

function Gap({ before, after }: { before: HistoryRow | undefined; after: HistoryRow }) {
  // A running iteration is not counted as a gap, because it may be ahead of the last fetch.
  const gap = after.result && describeGap(w, before, after);
  return gap ? <li class="quiet">{gap}</li> : null;
}

/** Says why a history shows no rows, if so. `count` is undefined until the history has been fetched. */
function describeEmpty(loop: ShownLoop, count: number | undefined, hasFailed: boolean): string {
  if (state.connection === "ended") return count === undefined ? w.panel.historyGone : "";
  if (hasFailed) return w.panel.historyFailed;
  if (count !== 0) return "";
  return loop.state === "running" ? w.states.running : w.panel.noRuns;
}

const Quiet = ({ run }: { run: LoopRun }) => (
  <li class="quiet" data-iteration={run.iteration}>
    <span class="number">{run.iteration}</span> {timeOf(run.at)} {describeRun(w, run)}{" "}
    {run.ticks > 1 && w.timesUntil(run.ticks, formatTime(new Date(run.lastAt)))}
  </li>
);

const isAnswered = ({ result, usage }: HistoryRow) => result === "ran" && Boolean(usage?.requests);

function describeGist(run: HistoryRow): string {
  const { result, gist } = run;
  if (result && result !== "waiting") return describeRun(w, { ...run, result });
  return gist ? w.results.waiting + w.punctuation.colon + describeSummary(w, gist) : "…";
}

function Iteration({ run, isOpen, setOpen }: { run: HistoryRow; isOpen: boolean; setOpen(isOpen: boolean): void }) {
  const { iteration, at, result } = run;
  const gist = describeGist(run);
  return (
    <li
      class={joined([result, run.gist?.check?.isFailing && "failed", describeFlaw(w, run) && "flawed"], " ")}
      data-iteration={iteration}
    >
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <span class="number">{iteration}</span> {timeOf(at)}{" "}
          {!(isOpen && isAnswered(run) && !run.gist?.check) && gist}
        </summary>
        {isOpen && <Body run={run} />}
      </details>
    </li>
  );
}

/** The change is shown last, because it can grow when the run ends, and must not push the answer down then. */
function Body({ run }: { run: HistoryRow }) {
  const { steps = [], answer, change, isDiff, usage } = run;
  const hasAsked = usage !== undefined && usage.requests > 0;
  const flaw = describeFlaw(w, run);
  const ending: Step[] = answer ? [{ kind: isAnswered(run) ? "reply" : "output", text: answer }] : [];
  return (
    <div class="body">
      {[...steps, ...ending].map(stepOf)}
      {flaw && <p class="facts flawed">{flaw}</p>}
      {change && <Output text={change} isDiff={isDiff} />}
      {hasAsked && <p class="facts">{describeTotals(w, usage)}</p>}
    </div>
  );
}

function stepOf(step: Step) {
  if (step.kind === "call") {
    const wentWell = step.status === "done" && !step.exitCode;
    return <p class={wentWell ? "facts" : "facts flawed"}>{describeStep(w, step)}</p>;
  }
  return step.kind === "reply" ? <Markdown text={step.text} /> : <Output text={step.text} />;
}
