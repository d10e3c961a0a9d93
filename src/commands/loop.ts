import type { Outcome } from "../chat/events.js";
import { DEFAULT_LAUNCHER } from "../loop/launch/registry.js";
import { parseLoopArgs } from "../loop/parse/line.js";
import type { BodyKind, LoopSpec } from "../loop/parse/spec.js";
import { planLoop } from "../loop/plan.js";
import { Failure, Misuse, usageError } from "../system/failure.js";
import { commandOf } from "../system/words.js";
import { type CommandContext, refuseArguments } from "./command.js";
import { cmdHelp } from "./help.js";
import { giveHints } from "./loop-hints.js";
import { listLaunchers, manageLoops, subcommandOf } from "./manage.js";

const USAGE = `/loop INTERVAL [--count N] PROMPT|/COMMAND
       /loop --bg [INTERVAL] PROMPT|/COMMAND   (in the background; 10m by default)
       /loop status|stop|pause|resume [ID]     (more: /help loop)`;

/** Parses, prints the plan, and holds the REPL until the loop ends, unless it was sent to the background. */
export async function cmdLoop(ctx: CommandContext, args: string): Promise<Outcome> {
  if (/^(--help|-h|help)$/.test(args)) return cmdHelp(ctx, "loop");
  const subcommand = subcommandOf(args);
  if (subcommand) return manageLoops(ctx, subcommand);

  const spec = await withUsage(() => parseLoopArgs(args));
  refuseExit(ctx, spec);
  const plan = await withUsage(() => planLoop(ctx, spec, kindOfBody(ctx, spec)));

  giveHints(ctx, spec);
  return (await ctx.loops.start(ctx, plan)).outcome;
}

export async function cmdLoops(ctx: CommandContext, args: string): Promise<Outcome> {
  const [launch, id, rest = ""] = /^launch(?:\s+(\S+)[ \t]*(.*))?$/is.exec(args) ?? [];
  if (launch && !id) return listLaunchers(ctx);
  if (id) return id === DEFAULT_LAUNCHER.id ? cmdLoop(ctx, `--bg ${rest}`) : ctx.launchers.launch(ctx, id, rest.trim());

  const subcommand = subcommandOf(/^(#?\d+)?$/.test(args) ? `status ${args}` : args);
  if (!subcommand) throw new Misuse(`unknown subcommand "${args}"`, `/loops ${ctx.commands.find("loops").usage}`);
  return manageLoops(ctx, subcommand);
}

async function withUsage<T>(step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof Failure) || error instanceof Misuse) throw error;
    throw new Misuse(`loop: ${error.message}`, USAGE);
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
