import { showNotice } from "../../chat/context.js";
import type { BodyKind, LoopSpec } from "../../events/loop-config.js";
import { OPTION_NAMES, SWITCH_NAMES } from "../../loop/parse/options.js";
import { hasGoal, isScheduled, isWatch } from "../../loop/parse/spec.js";
import { findProgram } from "../../system/process/find-program.js";
import { oneLine } from "../../system/text/plain-text.js";
import { formatDuration } from "../../system/time/duration.js";
import type { CommandContext } from "../command.js";

// Matches words that mark a line as prose, since `make sure it works` and `find the bug` also start with a program's
// name.
const PROSE =
  /\s(an?|the|is|are|was|has|if|it|its|me|my|our|of|to|and|any|this|that|what|whether|sure)(\s|$)|\w[?!.]$|\n/i;

const ENDS_IN_OPTION = new RegExp(String.raw`\s((--|[–—])((count|max)[ =]\d+|${SWITCH_NAMES.join("|")}))$`);

/** This quick test keeps other prompts from loading the library that parses times. */
const MAY_START_WITH_TIME = /^((at|in|on|next|every|daily|today|tonight|tomorrow|noon|\w{3,6}day) |\d)/i;

/** Gives hints about a line that is valid, but may not mean what its writer intended. */
export async function giveHints(ctx: CommandContext, spec: LoopSpec, kind: BodyKind, args: string): Promise<void> {
  const { wording, settings } = ctx.session;
  const stray = strayOption(spec);
  if (stray) showNotice(ctx, "info", wording.strayOption(stray));
  const { timeoutMs } = spec;
  if (timeoutMs && waitsWithoutBound(spec))
    showNotice(ctx, "info", wording.timeoutIsNoBound(formatDuration(timeoutMs)));
  if (kind === "model" && mayBeDeniedLater(ctx, spec)) showNotice(ctx, "info", wording.nobodyApproves);
  if (!isScheduled(spec) && !spec.follow && MAY_START_WITH_TIME.test(spec.body)) {
    const { lineWithTime } = await import("./time-hint.js");
    const line = lineWithTime(spec, args);
    if (line) return showNotice(ctx, "info", wording.startsWithTime(oneLine(line, 300)));
  }
  const program = /^[a-z][\w.+-]*(?=\s|$)/.exec(spec.body)?.[0];
  if (program && !PROSE.test(spec.body) && findProgram(program, settings.env)) {
    showNotice(ctx, "info", wording.readsLikeCommand(oneLine(spec.body, 200)));
  }
}

/** A background loop asks only in its first run, and by then the user may have left. */
function mayBeDeniedLater({ session }: CommandContext, spec: LoopSpec): boolean {
  const needsApproval = session.settings.tools && session.approvals.mode !== "auto";
  return spec.background && isScheduled(spec) && needsApproval;
}

const waitsWithoutBound = (spec: LoopSpec) =>
  (hasGoal(spec) || spec.failOn) && spec.forMs === undefined && spec.count === undefined;

/** Finds an option that ended up in the body: at the end of a command, or after an unquoted --watch command. */
function strayOption(spec: LoopSpec): string | undefined {
  const { body } = spec;
  const last = spec.isCommand ? ENDS_IN_OPTION.exec(body.slice(-30))?.[1] : undefined;
  const isOurs = (word: string) => OPTION_NAMES.includes(word.slice(2));
  return last ?? (isWatch(spec) ? body.match(/(?<=\s)--[\w-]+/g)?.find(isOurs) : undefined);
}
