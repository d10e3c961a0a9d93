import type { BodyKind, LoopSpec } from "../events/terms.js";
import { parseLoopArgs } from "../loop/parse/line.js";
import type { Plan } from "../loop/parts.js";
import { planLoop } from "../loop/plan.js";
import { Failure, Misuse, usageError } from "../system/failure.js";
import { commandOf } from "../system/text/words.js";
import { type CommandContext, refuseArguments } from "./command.js";

/** What follows `/loop`, whoever wrote it: parses it, refuses an exit, and plans the loop. */
export async function planLine(ctx: CommandContext, args: string, given: Partial<LoopSpec> = {}): Promise<Plan> {
  const spec = { ...(await withUsage(() => parseLoopArgs(args))), line: `/loop ${args}`, ...given };
  refuseExit(ctx, spec);
  return withUsage(() => planLoop(ctx, spec, kindOfBody(ctx, spec)));
}

async function withUsage<T>(step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof Failure) || error instanceof Misuse) throw error;
    throw Object.assign(new Misuse(`loop: ${error.message}`, "see /help loop"), { about: error.about });
  }
}

function refuseExit({ commands }: CommandContext, { body }: LoopSpec): void {
  const name = commandOf(body.replace(/^\/[ \t]+/, "/"))?.name ?? "";
  const { aliases = [] } = commands.find("exit");
  if (name === "exit" || aliases.includes(name)) throw usageError(`loop: stopping — "/${name}" would exit loopchat`);
}

function kindOfBody(ctx: CommandContext, { body, isCommand }: LoopSpec): BodyKind {
  const typed = isCommand && commandOf(body);
  if (!typed) return body ? "model" : "builtin";
  const command = ctx.commands.find(typed.name);
  const { looped, check } = command;
  if (looped === "nests" || looped === "exits") throw usageError(`a nested /${typed.name} cannot be looped`);
  refuseArguments(command, typed.args);
  check?.(typed.args);
  return looped;
}
