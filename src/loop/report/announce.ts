import { showNotice } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Alert, Ending, Summary } from "../../events/facts.js";
import { describeAlert, describeEnding, describeEstimate, describeHeader, describeTick } from "../../messages/loop.js";
import { describePlan } from "../../messages/plan.js";
import { LIMITS } from "../../system/limits.js";
import { packLines } from "../../system/text/pack.js";
import { oneLine } from "../../system/text/plain-text.js";
import { estimateOf } from "../budget.js";
import { outcomeOf } from "../endings/outcome.js";
import { END_REASONS, isByUser } from "../endings/reasons.js";
import type { JournalEntry } from "../journal/entry.js";
import type { Loop } from "../loop.js";
import { containsLine } from "../observe/conditions.js";
import { notifies } from "../parse/spec.js";
import type { Tick } from "../tick.js";
import { infoOf, nextAtOf } from "./info.js";
import { attachToNextPrompt } from "./next-prompt.js";
import { headlineOf } from "./summary-line.js";

// Emits an event for each step of a loop.

/** A headline leaves room in its notification for the words that name the loop. */
const MAX_HEADLINE_LENGTH = LIMITS.notification - 100;

export function announceStart(loop: Loop): void {
  const info = infoOf(loop);
  loop.ctx.emit({ type: "loop_start", info, text: describePlan(loop.ctx.session.wording, info, loop.plan.config) });
}

export function announceWait(loop: Loop): void {
  const nextAt = nextAtOf(loop);
  if (nextAt) loop.ctx.emit({ type: "loop_wait", nextAt });
}

export function announceState(loop: Loop): void {
  loop.ctx.emit({ type: "loop_state", info: infoOf(loop) });
}

export function announceInfo(loop: Loop): void {
  loop.ctx.emit({ type: "loop_info", info: infoOf(loop) });
}

/** Emits the header of a tick, once the tick has something to show. */
export function announceHeader(loop: Loop, merged: number): void {
  const iteration = loop.progress.completed + 1;
  const text = describeHeader(loop.ctx.session.wording, infoOf(loop), iteration, merged);
  loop.ctx.emit({ type: "iteration_start", iteration, text });
}

/**
 * Emits the end of a tick, adds it to the history, attaches its news to the next prompt, and sends its notifications.
 */
export function announceTick(loop: Loop, tick: Tick, ending: Ending | undefined): void {
  const { ctx, plan } = loop;
  const { wording } = ctx.session;
  const { number: iteration, result, merged, outcome, isQuiet } = tick;
  loop.history.add(tick, wording);
  if (!isQuiet) attachToNextPrompt(loop, tick);

  announceEstimate(loop, tick);
  const text = describeTick(wording, result, outcome);
  ctx.emit({ type: "iteration_end", iteration, result, quiet: isQuiet, merged, text });
  const isAnswered = plan.config.notify && outcome.status === "done" && !tick.ranWithoutModel;
  // An answer may describe only the current state, so earlier changes get a notification of their own.
  if (isAnswered) notifyOfUnanswered(loop, tick.news?.earlier ?? []);
  // A tick that ends the loop gets one notification, that of the ending.
  const isCoveredByEnding = ending !== undefined && notifiesOf(loop, ending);
  if (isAnswered && tick.isChange && !tick.isOutOfDate && !isCoveredByEnding) {
    const headline = tick.showsNews ? headlineOf(outcome.text, tick.news?.isDiff) : oneLine(outcome.text, 200);
    sendNotification(loop, { kind: "news", headline });
  }
}

function announceEstimate({ ctx, plan, progress }: Loop, { number, result, usage, growth }: Tick): void {
  const isFirstAnswer = result === "ran" && progress.tally.ran === 1;
  if (!isFirstAnswer || !usage) return;
  const estimate = estimateOf(plan.config, number, usage, growth);
  if (estimate) showNotice(ctx, "info", describeEstimate(ctx.session.wording, estimate));
}

/** Emits the loop's end or pause, and returns the outcome of the line that ran the loop. */
export function announceEnding(loop: Loop, ending: Ending): Outcome {
  const { ctx } = loop;
  const { reason } = END_REASONS[ending.kind];
  const info = infoOf(loop);
  const text = describeEnding(ctx.session.wording, info);
  const outcome = outcomeOf(loop, ending, text);
  if (reason === "paused") ctx.emit({ type: "loop_pause", info, outcome, text });
  else ctx.emit({ type: "loop_end", info, reason, outcome, text });

  if (notifiesOf(loop, ending)) sendNotification(loop, { kind: "ending", lead: leadOf(loop, ending) });
  return outcome;
}

export function sendNotification(loop: Loop, alert: Alert): void {
  const info = infoOf(loop);
  const text = describeAlert(loop.ctx.session.wording, alert, info);
  loop.ctx.emit({ type: "notification", text, facts: { alert, info } });
}

/** Notifies of the `entries` that the user has not been shown, in as few notifications as can hold them. */
export function notifyOfUnanswered(loop: Loop, entries: JournalEntry[]): void {
  const { config } = loop.plan;
  // Under --notify-if a first look counts too, because the model might have notified of it.
  const wanted = entries.filter(
    ({ isShown, isChange }) => !isShown && (config.notifyIf || (config.notify && isChange)),
  );
  const headlines = wanted.flatMap(({ text, isDiff, mergedCount }) => {
    const others = mergedCount ? [loop.ctx.session.wording.moreChanges(mergedCount)] : [];
    return [headlineOf(text, isDiff), ...others];
  });
  for (const headline of packLines(headlines, MAX_HEADLINE_LENGTH)) sendNotification(loop, { kind: "news", headline });
}

const notifiesOf = ({ plan, persistence }: Loop, ending: Ending): boolean =>
  notifies(plan.config) && !isByUser(ending) && !persistence?.endsQuietly(ending);

/**
 * Picks what an ending's notification starts with: the last result, or the line that met a condition if the last answer
 * was not about it.
 */
function leadOf({ plan, history, progress }: Loop, ending: Ending): Summary {
  const last = progress.isOutOfDate ? undefined : history.latest;
  const latest = last?.gist ?? { line: last?.text ?? "" };
  if (!("line" in ending)) return latest;
  const isAnswer = plan.body.callsModel && last?.result === "ran" && last.answer !== "";
  const isAboutIt = isAnswer && (containsLine(last.change, ending) || containsLine(last.answer, ending));
  return isAboutIt ? latest : { line: ending.line };
}
