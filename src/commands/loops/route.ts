import { done, showMessage } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import { DEFAULT_LAUNCHER } from "../../loop/launch/registry.js";
import { FailureWithUsage } from "../../system/failure.js";
import { cmdHelp } from "../built-in/help.js";
import type { CommandContext } from "../command.js";
import { cmdLoop } from "../loop.js";
import { manageLoops, subcommandOf } from "./manage.js";

/** `/loop stop 2` manages loops, and any line that is no such subcommand starts one. */
export async function routeLoop(ctx: CommandContext, args: string): Promise<Outcome> {
  if (/^(--help|-h|help)$/.test(args)) return cmdHelp(ctx, "loop");
  const subcommand = subcommandOf(ctx, args);
  return subcommand ? manageLoops(ctx, subcommand) : cmdLoop(ctx, args);
}

export async function cmdLoops(ctx: CommandContext, args: string): Promise<Outcome> {
  const launch = /^launch(?:\s+(\S+)[ \t]*(.*))?$/is.exec(args);
  if (launch) return cmdLaunch(ctx, launch[1], launch[2]);
  if (args.toLowerCase() === "web") return showPanel(ctx);

  const isOnlyNumbers = /^(#?\d+(\s+\d+)?)?$/.test(args);
  const startsWithName = ctx.loops.named(args.replace(/\s\d+$/, "")).length > 0;
  const asStatus = isOnlyNumbers || startsWithName ? subcommandOf(ctx, `status ${args}`) : undefined;
  const subcommand = subcommandOf(ctx, args) ?? asStatus;
  if (!subcommand)
    throw new FailureWithUsage(`unknown subcommand "${args}"`, `/loops ${ctx.commands.find("loops").usage}`);
  return manageLoops(ctx, subcommand);
}

async function cmdLaunch(ctx: CommandContext, id: string | undefined, args = ""): Promise<Outcome> {
  if (!id) return listLaunchers(ctx);
  if (id === DEFAULT_LAUNCHER.id) return cmdLoop(ctx, `--bg ${args}`);
  await ctx.launchers.launch(ctx, id, args.trim());
  return done();
}

function listLaunchers(ctx: CommandContext): Outcome {
  const lines = ctx.launchers.list().map(({ id, label, source }) => `${id}: ${label} (${source})`);
  return showMessage(ctx, [...lines, "/loops launch ID [ARGS] starts one."].join("\n"));
}

/** Opens the panel and shows its address. The address holds the token, so it is not sent as an event. */
export async function showPanel({ session, openPanel }: CommandContext): Promise<Outcome> {
  const url = await openPanel();
  session.host.showSecret?.(session.wording.panelAt(url));
  return done(url);
}
