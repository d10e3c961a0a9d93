import type { LoopConfig } from "../../events/loop-config.js";
import { formatDateTime } from "../../system/time/duration.js";
import type { News } from "../base/tick.js";
import { isScheduled, isWatch } from "../parse/spec.js";
import type { RunInput } from "./body.js";

// What a run is told after its prompt. A plain loop's run is told nothing.

const GO_BY_THE_DATA = "What the prompt expects may not have happened: go by the data.";
const ALSO_EARLIER =
  "That covers the earlier news too: if it was true after any of those changes, call loop_notify and say so, " +
  "even if it is over by now.";
const NOT_AGAIN = "But do not notify again of what the user was last notified of.";
const AFTER_NOTIFYING =
  "Two exceptions: do not notify again of what the user was last notified of, while that lasts; " +
  "and if that was trouble which is now over, call loop_notify to say so, with is_over true.";

export function instructionFor(config: LoopConfig, { news, lastNotified, isPart }: RunInput): string {
  const { untilTrue, notifyIf } = config;
  const occasion = describeOccasion(config, news);
  const lines = [
    occasion && `It is ${formatDateTime(new Date())}. ${occasion}`,
    untilTrue && `This prompt repeats. Call loop_done if, and only if, this is true: ${untilTrue}`,
    notifyIf && `The user is away. Call loop_notify if, and only if, this is true: ${notifyIf}`,
    notifyIf && news.earlier?.length && ALSO_EARLIER,
    notifyIf && lastNotified && (isPart ? NOT_AGAIN : AFTER_NOTIFYING),
    untilTrue && notifyIf && "If both are true, call only loop_done, which notifies too.",
    (untilTrue || notifyIf) && "If you make that call, give your answer in the same reply.",
  ];
  return lines.filter(Boolean).join("\n");
}

/** Says why the prompt runs now, because its author may have taken for granted what has not happened. */
function describeOccasion(config: LoopConfig, news: News): string | undefined {
  if (config.follow) return `New lines have come. ${GO_BY_THE_DATA}`;
  if (!isWatch(config)) return isScheduled(config) ? "The time for this prompt has come." : undefined;
  if (news.entry?.note) return `The watched output is as before, but see how it has behaved. ${GO_BY_THE_DATA}`;
  const cause = news.entry?.isChange ? "The watched output has changed." : "This is the first look, not a change.";
  return `${cause} ${GO_BY_THE_DATA}`;
}
