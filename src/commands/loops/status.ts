import { done, showMessage } from "../../chat/context.js";
import type { LoopRun, Outcome } from "../../events/events.js";
import type { Loop } from "../../loop/core/loop.js";
import { describeBlips, withBlipsFolded } from "../../loop/history/quiet.js";
import { infoOf } from "../../loop/report/info.js";
import type { Wording } from "../../messages/en.js";
import { joined } from "../../messages/joined.js";
import { describeFlaw } from "../../messages/loop.js";
import {
  describeFailure,
  describeIgnoredValues,
  describeLoop,
  describeRepeats,
  describeRow,
  describeRows,
  describeState,
  describeStep,
} from "../../messages/status.js";
import { describeTotals } from "../../messages/usage.js";
import { usageError } from "../../system/failure.js";
import { oneLine } from "../../system/text/plain-text.js";
import { formatTime } from "../../system/time/duration.js";
import type { CommandContext } from "../command.js";
import type { ListedSavedLoop } from "./saved-loops.js";

const LISTED_ENDED = 5;

export function listLoops(ctx: CommandContext, savedLoops: ListedSavedLoop[]): Outcome {
  const w = ctx.session.wording;
  const describe = (loop: Loop) => describeLoop(w, infoOf(loop));
  const ended = ctx.loops.ended();
  const older = ended.slice(0, -LISTED_ENDED).map(({ id }) => id);
  const live = ctx.loops.live().map(describe).join("\n");
  const others = savedLoops.map((loop) => loop.describe()).join("\n");
  const none = ended.length > 0 ? w.noLiveLoops : w.noLoops;
  const lines = [joined([live, others], "\n") || none, ...ended.slice(-LISTED_ENDED).map(describe)];
  if (older.length > 0) lines.push(w.endedLoops(older.join(", ")));
  return showMessage(ctx, lines.join("\n"));
}

export function showLoop(ctx: CommandContext, loop: Loop, iteration?: number): Outcome {
  const w = ctx.session.wording;
  const { id, plan, history } = loop;
  if (iteration !== undefined)
    return showIteration(ctx, { id, rows: history.rows, callsModel: plan.body.callsModel }, iteration);
  const info = infoOf(loop);
  const lines = [
    joined([describeState(w, info), oneLine(info.line, 1000), describeFailure(w, info.facts)], "\n   "),
    ...describeHistory(w, history.rows),
    ...describeRepeats(w, plan.observer.repeats()),
    ...describeIgnoredValues(w, plan.observer.ignoredValues()),
    ...(history.rows.length > 0 ? [`   ${w.seeInFull(loop.id)}`] : []),
  ];
  return showMessage(ctx, lines.join("\n"));
}

export function showSavedLoop(ctx: CommandContext, loop: ListedSavedLoop, iteration?: number): Outcome {
  const w = ctx.session.wording;
  const { history: rows, callsModel } = loop.saved;
  if (iteration !== undefined) return showIteration(ctx, { id: loop.id, rows, callsModel }, iteration);
  const lines = [loop.describe(true), ...describeHistory(w, rows), `   ${w.seeInFull(loop.id)}`];
  return showMessage(ctx, lines.join("\n"));
}

function describeHistory(w: Wording, rows: readonly LoopRun[]): string[] {
  const blips = describeBlips(w, rows, formatTime);
  return [...describeRows(w, withBlipsFolded(w, rows)), ...(blips ? [`   ${blips}`] : [])];
}

type Part = [text: string, format: "diff" | "markdown" | undefined];

interface LoopHistory {
  id: number;
  rows: readonly LoopRun[];
  callsModel: boolean;
}

function showIteration(ctx: CommandContext, { id, rows, callsModel }: LoopHistory, number: number): Outcome {
  const w = ctx.session.wording;
  const runs = rows.filter(({ iteration, ticks }) => iteration <= number && number < iteration + (ticks || 1));
  if (runs.length === 0)
    throw usageError(`loop ${id} has no iteration ${number} on record; /loop status ${id} lists those that it has`);
  const shown = runs.flatMap((run) => partsOf(w, run, callsModel)).filter(([text]) => text);
  for (const [text, format] of shown) showMessage(ctx, text, format);
  return done(shown.map(([text]) => text.trimEnd()).join("\n"));
}

function partsOf(w: Wording, run: LoopRun, callsModel: boolean): Part[] {
  const { change, answer, usage, result } = run;
  // The heading leaves out the row's summary when the text below says the same in full.
  const needsSummary = run.quiet || result === "cancelled" || run.gist?.check;
  const heading = describeRow(w, { ...run, text: needsSummary ? run.text : "" });
  return [
    [heading.replace(/^ +/gm, ""), undefined],
    [change, run.isDiff ? "diff" : undefined],
    ...(run.steps ?? []).map((step): Part => [describeStep(w, step), step.kind === "reply" ? "markdown" : undefined]),
    [answer, callsModel && result === "ran" ? "markdown" : undefined],
    [describeFlaw(w, run), undefined],
    [usage.requests > 0 ? describeTotals(w, usage) : "", undefined],
  ];
}
