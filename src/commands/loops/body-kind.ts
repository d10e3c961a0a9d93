import type { BodyKind, LoopSpec } from "../../events/loop-config.js";
import { usageError } from "../../system/failure.js";
import { commandOf } from "../../system/text/words.js";
import { type CommandContext, refuseArguments } from "../command.js";

/** Returns the kind of a loop's body. A command's arguments are checked here, so that a bad one never starts a loop. */
export function kindOfBody(ctx: CommandContext, spec: LoopSpec): BodyKind {
  const { body, isCommand } = spec;
  const typed = isCommand ? commandOf(body) : undefined;
  const asksModel = body || spec.notifyIf || spec.untilTrue;
  const isMistypedCommand = !typed && /^\/\S+$/.test(body);
  if (isMistypedCommand)
    throw usageError(`${body} is no command, and would go to the model as it is. /help lists them.`);
  if (!typed) return asksModel ? "model" : "builtin";
  const command = ctx.commands.find(typed.name);
  if (!command.looped) throw usageError(`a nested /${typed.name} cannot be looped`);
  refuseArguments(command, typed.args);
  command.check?.(typed.args);
  return command.looped;
}
