import { notify } from "../../chat/context.js";
import type { LoopInfo, Outcome } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { describeEnding, describeEstimate, describeTick } from "../../messages/loop.js";
import { oneLine } from "../../system/text/plain-text.js";
import { estimateOf } from "../budget.js";
import { isByUser, MEANINGS, outcomeOf, type Standing } from "../endings.js";
import type { LoopContext, Tick } from "../parts.js";
import { isChange, isQuiet, type Progress } from "../progress.js";

interface Announced extends Standing {
  readonly id: number;
  readonly ctx: LoopContext;
  info(): LoopInfo;
}

export function announceTick({ id, ctx, plan: { terms } }: Announced, before: Progress, tick: Tick, ending?: Ending) {
  const { wording } = ctx.session;
  const { result, merged, usage, growth, outcome } = tick;
  const iteration = before.completed + 1;
  const estimate = usage && result === "ran" && before.tally.ran === 0 && estimateOf(terms, iteration, usage, growth);
  if (estimate) notify(ctx, "info", describeEstimate(wording, estimate));
  ctx.emit({
    type: "iteration_end",
    iteration,
    result,
    quiet: isQuiet(before, tick),
    merged,
    text: describeTick(wording, result, outcome),
  });
  // A tick that also ends the loop rings once, with the ending.
  if (terms.notify && outcome.status === "done" && isChange(before, tick) && !ending) {
    const changedLines = terms.changes ? outcome.text.replace(/^[ @].*\n/gm, "") : outcome.text;
    ctx.emit({ type: "notification", text: wording.news(id, oneLine(changedLines, 200)) });
  }
}

/** Gives the outcome of the line that ran the loop. */
export function announceEnding(loop: Announced, ending: Ending): Outcome {
  const { ctx, plan } = loop;
  const { reason } = MEANINGS[ending.kind];
  const info = loop.info();
  const text = describeEnding(ctx.session.wording, info, plan.terms, ending);
  const outcome = outcomeOf(loop, ending, text);
  if (reason === "paused") ctx.emit({ type: "loop_pause", info, outcome, text });
  else ctx.emit({ type: "loop_end", info, reason, outcome, text });
  if ((plan.terms.notify || plan.terms.notifyIf) && !isByUser(ending)) {
    const verdict = oneLine(verdictText(loop, ending, info), 150);
    ctx.emit({ type: "notification", text: verdict ? `${verdict} · ${text}` : text });
  }
  return outcome;
}

/** The model's last word on it, or the line that matched, or else whatever happened last. */
function verdictText({ plan, progress: { lastOutcome } }: Announced, ending: Ending, { last }: LoopInfo): string {
  const hasAnswered = plan.body.callsModel && lastOutcome.status === "done" && last?.result === "ran";
  return "line" in ending && !hasAnswered ? ending.line : (last?.text ?? "");
}
