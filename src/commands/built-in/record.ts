import { type Context, done, showMessage, showNotice } from "../../chat/context.js";
import { restore } from "../../chat/transcript/format.js";
import type { Outcome } from "../../events/events.js";
import { resolvePath } from "../../system/folders.js";
import { clip } from "../../system/text/clip.js";
import { oneLine } from "../../system/text/plain-text.js";
import { unquote } from "../../system/text/words.js";

const SHOWN_BYTES = 2000;

export function cmdRecord(ctx: Context, args: string): Outcome {
  const { recorder } = ctx.session;
  const { path } = recorder;
  if (args.toLowerCase() === "stop") {
    recorder.stop();
    return showMessage(ctx, path ? `Stopped recording to ${path}` : "Not recording.");
  }
  if (args) startRecording(ctx, unquote(args.trim()));
  if (recorder.path) return showMessage(ctx, `Recording to ${recorder.path}`);
  return args ? done() : showMessage(ctx, "Not recording. /record FILE starts.");
}

/** The first entry holds the conversation so far, so that the transcript can be resumed whenever it began. */
export function startRecording({ session }: Context, file: string): void {
  session.recorder.start(resolvePath(file, session.settings));
  session.recorder.write({ type: "start", turns: session.conversation.turns });
}

/** Restores a conversation, and goes on recording: to `recordTo`, or else to the same file. */
export async function resumeFrom(ctx: Context, file: string, recordTo?: string, isAtTerminal = false): Promise<void> {
  await restoreFrom(ctx, file);
  showNotice(ctx, "info", `Resumed ${ctx.session.conversation.turns.length} turn(s) from ${file}`);
  showLastExchange(ctx, isAtTerminal);
  if (recordTo) startRecording(ctx, recordTo);
  else ctx.session.recorder.start(resolvePath(file, ctx.session.settings));
}

/** Restores a kept chat. Its file is not named, because the user never chose it. */
export async function continueFrom(ctx: Context, file: string, isAtTerminal: boolean): Promise<void> {
  await restoreFrom(ctx, file);
  showNotice(ctx, "info", "Continuing this folder's latest chat");
  showLastExchange(ctx, isAtTerminal);
}

async function restoreFrom(ctx: Context, file: string): Promise<void> {
  const { conversation, settings } = ctx.session;
  const damaged = await restore(resolvePath(file, settings), conversation);
  if (damaged.length > 0) {
    showNotice(ctx, "warning", `${file}: skipped ${damaged.length} damaged line(s), first at line ${damaged[0]}`);
  }
}

/** Away from a terminal the exchange is only a notice, so that a script's standard output holds just the new reply. */
function showLastExchange(ctx: Context, isAtTerminal: boolean): void {
  const [first, ...rest] = ctx.session.conversation.turns.at(-1) ?? [];
  if (!first) return;
  const prompt = `> ${oneLine(first.content.replace(/^.*<\/data>\n\n/s, ""), 200)}`;
  const answer = clip(rest.at(-1)?.content ?? "", SHOWN_BYTES);
  showNotice(ctx, "info", isAtTerminal ? prompt : `${prompt}\n${answer}`);
  if (isAtTerminal) showMessage(ctx, answer, "markdown");
}
