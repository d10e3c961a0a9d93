import { done, outcomeOfError } from "../chat/context.js";
import { runChatTurn } from "../chat/turn.js";
import type { Outcome } from "../events/events.js";
import { usageError } from "../system/failure.js";
import { formatLimit, LIMITS } from "../system/limits.js";
import { commandOf } from "../system/text/words.js";
import { type CommandContext, refuseArguments } from "./command.js";

/** Runs one line: a slash command, or else a prompt. It never rejects. */
export async function dispatch(ctx: CommandContext, line: string): Promise<Outcome> {
  try {
    ctx.signal.throwIfAborted();
    checkLength(line);
    if (!line.trim()) return done();
    const typed = commandOf(line);
    // The first line of several keeps its indentation, as the others do.
    if (!typed) return await runChatTurn(ctx, line.includes("\n") ? line.replace(/^\n+/, "").trimEnd() : line.trim());

    const command = ctx.commands.find(typed.name);
    refuseArguments(command, typed.args);
    ctx.record({ type: "command", text: line.trim() });
    return await command.run(ctx, typed.args);
  } catch (error) {
    return outcomeOfError(ctx, error);
  }
}

export function checkLength(line: string): void {
  if (Buffer.byteLength(line) > LIMITS.line)
    throw usageError(`the line is longer than the limit of ${formatLimit(LIMITS.line)}`);
}
