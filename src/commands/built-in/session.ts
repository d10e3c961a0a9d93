import { showMessage, showNotice } from "../../chat/context.js";
import { checkModelName } from "../../chat/endpoint/model-name.js";
import type { Outcome } from "../../events/events.js";
import { isInBackground } from "../../loop/run/loops.js";
import { describeTotals } from "../../messages/usage.js";
import { FailureWithUsage } from "../../system/failure.js";
import { formatCount } from "../../system/text/numbers.js";
import { unquote } from "../../system/text/words.js";
import type { CommandContext } from "../command.js";

const MAX_LISTED_MODELS = 40;

export async function cmdModel(ctx: CommandContext, args: string): Promise<Outcome> {
  const { endpoint, masker } = ctx.session;
  if (args) {
    if (/\s/.test(args) && unquote(args) === args)
      throw new FailureWithUsage(`"${args}" is not one name`, "/model [NAME]");
    const name = checkModelName(unquote(args));
    endpoint.choice = { name };
    const { server } = endpoint;
    if (server?.listed && !server.find(name)) showNotice(ctx, "warning", `${server.label} does not list it`);
    return showMessage(ctx, `Model: ${name}`);
  }
  try {
    const { name, server } = await endpoint.connect(endpoint.choice, ctx.signal);
    showMessage(ctx, `Model: ${name} at ${server.label}`);
    const models = await server.listModels(ctx.signal).catch(() => []);
    const names = models.map(({ id }) => id);
    const more = names.length > MAX_LISTED_MODELS ? ", … (Tab completes the rest)" : "";
    if (names.length > 0) showMessage(ctx, `Available: ${names.slice(0, MAX_LISTED_MODELS).join(", ")}${more}`);
    ctx.signal.throwIfAborted();
    return { status: "done", text: name };
  } catch (error) {
    const { diagnose } = await import("../../chat/endpoint/faults/diagnose.js");
    throw diagnose(error, endpoint, masker.mask);
  }
}

export function cmdStatus(ctx: CommandContext): Outcome {
  const { endpoint, conversation, approvals, recorder, usage, settings } = ctx.session;
  const window = endpoint.known()?.estimator.window ?? settings.contextWindow;
  const paused = ctx.loops.live().length - ctx.loops.active().length;
  const isUnpriced = usage.requests > 0 && usage.costUsd === null;
  const totals = describeTotals(ctx.session.wording, usage) + (isUnpriced ? ", cost unknown" : "");
  const rows = {
    Endpoint: endpoint.server?.label ?? "none yet (the first prompt looks for a local server)",
    Model: `${endpoint.nameOf() ?? "not chosen yet"}${window ? `, window of ${formatCount(window)} tokens` : ""}`,
    Conversation: `${conversation.turns.length} turn(s), ${conversation.attachments.size} output(s) for the next prompt`,
    Usage: `${usage.requests} request(s), ${totals}`,
    Tools: endpoint.offersTools() ? `approval ${approvals.mode}, ${approvals.rules.length} allow rule(s)` : "off",
    Loops: `${ctx.loops.active().length} active, ${paused} paused`,
    Recording: recorder.path ?? "off",
  };
  const lines = Object.entries(rows).map(([name, value]) => `${`${name}:`.padEnd(14)}${value}`);
  return showMessage(ctx, lines.join("\n"));
}

export function cmdClear(ctx: CommandContext): Outcome {
  ctx.session.conversation.clear();
  ctx.session.recorder.write({ type: "clear" });
  const loops = ctx.loops.active().filter(isInBackground).length;
  return showMessage(
    ctx,
    `Conversation cleared.${loops ? ` ${loops} background loop(s) go on; /loop stop ends them.` : ""}`,
  );
}
