import { showMessage } from "../../chat/context.js";
import { parseApprovalMode } from "../../chat/settings.js";
import type { Outcome } from "../../events/events.js";
import { escapeInvisible } from "../../system/text/plain-text.js";
import { unquote } from "../../system/text/words.js";
import type { CommandContext } from "../command.js";

const MODE_DESCRIPTIONS = {
  ask: "the model asks before it runs a command",
  auto: "the model runs any command without asking",
  deny: "the model runs only what a rule allows",
};

export async function cmdApproval(ctx: CommandContext, args: string): Promise<Outcome> {
  const { approvals } = ctx.session;
  if (args) approvals.mode = parseApprovalMode(args);
  await ctx.loops.runAllowed();
  return showMessage(ctx, `Approval: ${approvals.mode} (${MODE_DESCRIPTIONS[approvals.mode]})`);
}

export async function cmdAllow(ctx: CommandContext, args: string): Promise<Outcome> {
  const { approvals } = ctx.session;
  if (args) approvals.allow({ text: unquote(args.trim()).trim(), exact: false });
  await ctx.loops.runAllowed();
  const rules = approvals.rules.map(({ text, exact }) => `  ${escapeInvisible(text)}${exact ? "   (exactly)" : ""}`);
  return showMessage(ctx, rules.length > 0 ? ["Allowed in this session:", ...rules].join("\n") : "No allow rules.");
}
