import { outputAsData } from "../../chat/message.js";
import type { Outcome } from "../../events/events.js";
import type { Condition, Note } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { headingOf } from "../../messages/diff.js";
import type { Wording } from "../../messages/en.js";
import type { LoopContext } from "../base/context.js";
import type { Finding } from "../base/tick.js";
import { showOutput } from "../output/command.js";
import { containsLine, reportsError } from "../output/conditions.js";
import type { CommandOutput } from "../output/scan.js";
import { hasFailed } from "./failing.js";

/** Builds the news from what the watched commands printed. A first look has no `diffs`. */
export function newsOfLooks(
  config: LoopConfig,
  seen: CommandOutput[],
  diffs?: string[],
  condition?: Condition,
): Finding {
  const data = seen.flatMap(({ command, excerpt, exitCode }, index) => {
    const output = outputAsData(command, excerpt, exitCode);
    const diff = diffs?.[index];
    return diff ? [output, { source: `diff of \`${command}\`, its latest change`, text: diff }] : [output];
  });
  // The matching line is added by itself, because it can lie in the middle that is cut from a long output.
  if (condition?.kind === "fail_on" && !data.some(({ text }) => containsLine(text, condition))) {
    data.unshift({ source: "the line that matched --fail-on", text: `${condition.line}\n` });
  }
  const change = diffs && joined(seen, diffs);
  const isDiff = diffs !== undefined;
  const isBad = (output: CommandOutput) => hasFailed(output) || reportsError(output.exitCode, output.excerpt);
  const isBadStart = (!isDiff && seen.some(isBad)) || undefined;
  const exitCode = exitCodeOf(seen);
  return { data, change, isDiff, exitCode, isBadStart, show: (ctx) => show(ctx, config, seen, change) };
}

const exitCodeOf = (seen: CommandOutput[]) => (seen.find((run) => run.exitCode) ?? seen[0])?.exitCode;

/** Joins the diffs of the commands. If there are several, each diff gets its command as a heading. */
function joined(seen: CommandOutput[], diffs: string[]): string {
  if (seen.length === 1) return diffs.join("");
  return seen.map(({ command }, index) => diffs[index] && headingOf(command) + diffs[index]).join("");
}

/** Shows the whole output on the first look, and a diff after that. */
async function show(
  ctx: LoopContext,
  config: LoopConfig,
  seen: CommandOutput[],
  diff: string | undefined,
): Promise<Outcome> {
  const exitCode = exitCodeOf(seen);
  if (diff !== undefined) {
    ctx.emit({ type: "message", text: diff, format: "diff" });
    return { status: "done", text: diff, exitCode };
  }
  for (const run of seen) {
    const isAllThere = run.isWhole && !config.background && config.ignore.length === 0 && run.lines.length > 0;
    await showOutput(ctx, run, isAllThere ? `${run.lines.join("\n")}\n` : run.excerpt);
  }
  return { status: "done", text: seen.map(({ excerpt }) => excerpt).join(""), exitCode };
}

/** Makes news of a note about the output, in the form of a diff that has only that note. */
export function newsOfNote(w: Wording, { data, exitCode }: Finding, note: Note): Finding {
  const text = `[${w.notes[note.kind](note.detail)}]\n`;
  return {
    data: [...data, { source: "what the last few runs of the watched command have shown", text }],
    change: text,
    isDiff: true,
    note,
    exitCode,
  };
}
