import type { BodyKind, LoopSpec } from "../../events/loop-config.js";
import { usageError } from "../../system/failure.js";
import { commandOf } from "../../system/text/words.js";
import { type CommandContext, refuseArguments } from "../command.js";

/** Returns the kind of a loop's body. A command's arguments are checked here, so that a bad one never starts a loop. */
export function kindOfBody(ctx: CommandContext, spec: LoopSpec): BodyKind {
  const { body, isCommand } = spec;
  const typed = isCommand ? commandOf(body) : undefined;
  if (!typed) {
    refuseMistypedCommand(ctx, body);
    const asksModel = body || spec.notifyIf || spec.untilTrue;
    return asksModel ? "model" : "builtin";
  }
  const command = ctx.commands.find(typed.name);
  if (!command.looped) throw usageError(`a nested /${typed.name} cannot be looped`);
  refuseArguments(command, typed.args);
  command.check?.(typed.args);
  return command.looped;
}

/** Refuses a prompt that is one word with a slash before it, or that starts with the path of a command file. */
function refuseMistypedCommand({ commands }: CommandContext, body: string): void {
  const [word] = /^\/\S+/.exec(body) ?? [];
  if (!word) return;
  const name = word.slice(1).replace(/\.md$/, "").replaceAll("/", ":");
  // A pasted command is spelled rightly, and is text on purpose.
  const isKnown = word !== `/${name}` && commands.all().some((command) => command.name === name);
  const advice = isKnown ? `Did you mean /${name}?` : "/help lists them.";
  if (isKnown || word === body)
    throw usageError(`${word} is no command, and would go to the model as it is. ${advice}`);
}
