import { asideFlagOf, type Context, showNotice } from "../../chat/context.js";
import { secretFileAmong, secretFileIn } from "../../chat/tools/named-secrets.js";
import type { Outcome } from "../../events/events.js";
import type { LineOptions } from "../../loop/base/context.js";
import { FailureWithUsage } from "../../system/failure.js";
import { MaskedOutput } from "../../system/masking/masked-output.js";
import { wordsIn } from "../../system/process/arguments.js";
import type { Program, StreamName } from "../../system/process/children.js";
import { checkCommandLength } from "../../system/process/shell.js";
import { keepEveryRedraw } from "../../system/text/plain-text.js";

export function shellProgram(command: string): Program {
  if (!command) throw new FailureWithUsage("no command to run", "/run COMMAND");
  checkCommandLength(command);
  return { script: command.trim() };
}

export const cmdRun = (ctx: Context, args: string, options?: LineOptions): Promise<Outcome> =>
  runProgram(ctx, args.trim(), shellProgram(args), options);

/** Streams a program's output, and keeps it, abridged, for the next prompt, unless it names a secret file. */
export async function runProgram(
  ctx: Context,
  command: string,
  program: Program,
  options: LineOptions = {},
): Promise<Outcome> {
  const { session, signal } = ctx;
  const namedSecretFile = secretFileIn(command, session, signal);
  const output = new MaskedOutput(session.masker);
  const onOutput = (text: string, stream: StreamName) => {
    output.push(text);
    options.onOutput?.(text, stream);
    ctx.emit({ type: "output", text });
    return session.host.drained?.();
  };
  let exitCode: number | null = null;
  ctx.emit({ type: "command_start", command });
  try {
    const { isCheck, onReport } = options;
    exitCode = await session.children.run(program, { signal, isCheck, onOutput, onReport, keepJobs: !ctx.isLooped });
    return { status: "done", text: keepEveryRedraw(output.toString()), exitCode };
  } finally {
    // The command's words are checked again, because it may have made the file that it names.
    const secretFile = (await namedSecretFile) ?? secretFileAmong(wordsIn(command), session.settings);
    // Output is attached after Ctrl+C too, so that the user can ask about an interrupted `/run tail -f app.log`.
    if (!secretFile) keepForNextPrompt(ctx, command, output.toString(), exitCode);
    ctx.emit({ type: "command_end", command, exitCode });
    if (secretFile && !ctx.isLooped) showNotice(ctx, "info", session.wording.staysOutOfPrompt(secretFile));
  }
}

function keepForNextPrompt(ctx: Context, command: string, output: string, exitCode: number | null): void {
  const text = ctx.session.asDisplayed(output);
  ctx.conversation.attachOutput(command, text, exitCode);
  ctx.record({ type: "output", command, text, exitCode, aside: asideFlagOf(ctx) });
}
