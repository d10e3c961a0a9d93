import { done } from "../chat/context.js";
import type { Outcome } from "../events/events.js";
import { DEFAULT_LAUNCHER } from "../loop/launch/registry.js";
import { Misuse } from "../system/failure.js";
import { cmdHelp } from "./built-in/help.js";
import type { CommandContext } from "./command.js";
import { planLine } from "./loop-plan.js";
import { giveHints } from "./loops/hints.js";
import { listLaunchers, manageLoops, subcommandOf } from "./loops/manage.js";

/** Parses, prints the plan, and holds the REPL until the loop ends, unless it was sent to the background. */
export async function cmdLoop(ctx: CommandContext, args: string): Promise<Outcome> {
  if (/^(--help|-h|help)$/.test(args)) return cmdHelp(ctx, "loop");
  const subcommand = subcommandOf(args);
  if (subcommand) return manageLoops(ctx, subcommand);

  const plan = await planLine(ctx, args);
  giveHints(ctx, plan.spec);
  return (await ctx.loops.start(ctx, plan)).outcome;
}

export async function cmdLoops(ctx: CommandContext, args: string): Promise<Outcome> {
  const [launch, id, rest = ""] = /^launch(?:\s+(\S+)[ \t]*(.*))?$/is.exec(args) ?? [];
  if (launch && !id) return listLaunchers(ctx);
  if (id === DEFAULT_LAUNCHER.id) return cmdLoop(ctx, `--bg ${rest}`);
  if (id) return ctx.launchers.launch(ctx, id, rest.trim()).then(() => done());
  if (args.toLowerCase() === "web") return showPanel(ctx);

  const subcommand = subcommandOf(/^(#?\d+(\s+\d+)?)?$/.test(args) ? `status ${args}` : args);
  if (!subcommand) throw new Misuse(`unknown subcommand "${args}"`, `/loops ${ctx.commands.find("loops").usage}`);
  return manageLoops(ctx, subcommand);
}

/** The address holds the token, so it goes past the events. */
export async function showPanel({ session, openPanel }: CommandContext): Promise<Outcome> {
  const url = await openPanel();
  session.host.confide?.(session.wording.panelAt(url));
  return done(url);
}
