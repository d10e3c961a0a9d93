import { done, outcomeOfError, showNotice } from "../chat/context.js";
import { runChatTurn } from "../chat/turn.js";
import type { Outcome } from "../events/events.js";
import type { LineOptions } from "../loop/base/context.js";
import { usageError } from "../system/failure.js";
import { formatLimit, LIMITS } from "../system/limits.js";
import { commandOf } from "../system/text/words.js";
import { type CommandContext, refuseArguments } from "./command.js";

/** Runs one line: a slash command, or else a prompt. It never rejects. */
export async function dispatch(ctx: CommandContext, line: string, options?: LineOptions): Promise<Outcome> {
  try {
    ctx.signal.throwIfAborted();
    checkLength(line);
    if (!line.trim()) return done();
    if (meansToLeave(line)) {
      showNotice(ctx, "info", ctx.session.wording.toLeave);
      // A person who types "exit" does not mean it as a prompt and would pay for it, but a script may.
      if (ctx.ask) return done();
    }
    const typed = commandOf(line);
    if (!typed) return await runChatTurn(ctx, trimmed(line), options);

    const command = ctx.commands.find(typed.name);
    refuseArguments(command, typed.args);
    ctx.record({ type: "command", text: line.trim() });
    return await command.run(ctx, typed.args, options);
  } catch (error) {
    return outcomeOfError(ctx, error);
  }
}

const meansToLeave = (line: string) => /^(exit|quit)$/i.test(line.trim());

/** Trims a prompt. If it has several lines, the first keeps its indentation, as the others do. */
const trimmed = (prompt: string) => (prompt.includes("\n") ? prompt.replace(/^\n+/, "").trimEnd() : prompt.trim());

export function checkLength(line: string): void {
  if (Buffer.byteLength(line) > LIMITS.line)
    throw usageError(`the line is longer than the limit of ${formatLimit(LIMITS.line)}`);
}
