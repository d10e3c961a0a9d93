import { visible } from "../../system/text/plain-text.js";
import { quote } from "../../system/text/words.js";
import { formatDuration, MINUTE } from "../../system/time/duration.js";
import { Scope } from "../../system/time/scope.js";
import { type Ask, type Context, notify } from "../context.js";
import { covers, type Rule } from "./rules.js";

const LOOP_PATIENCE_MS = MINUTE;

export interface Request {
  /** What the model wants, in the user's language. */
  wish: string;
  subject: string;
  /** What allow rules are matched against. */
  command: string;
  rule: Rule;
}

export class Denied extends Error {}

/** Returns if the request may go ahead, and throws Denied if not. */
export async function approve(ctx: Context, request: Request): Promise<void> {
  const { approvals } = ctx.session;
  const { command, rule } = request;
  if (approvals.mode === "auto" || approvals.rules.some((allowed) => covers(allowed, command))) return;
  if (approvals.mode === "deny") deny(ctx, rule, "approval mode is deny");
  if (!ctx.ask) deny(ctx, rule, "nobody can be asked");

  const answer = await askUser(ctx, ctx.ask, request);
  ctx.signal.throwIfAborted();
  if (!answer) deny(ctx, rule, `no answer within ${formatDuration(LOOP_PATIENCE_MS)}`);
  if (answer === "no") throw new Denied("the user said no");
  if (answer === "always") approvals.allow(rule);
}

function askUser({ session, signal, isLooped }: Context, ask: Ask, { wish, subject, rule }: Request): ReturnType<Ask> {
  const answers = session.wording.answers(rule.exact ? "" : visible(rule.text));
  const question = session.redact(`${wish}\n  ${visible(subject)}\n${answers}`);
  const scope = new Scope(signal);
  if (isLooped) scope.abortAfter(LOOP_PATIENCE_MS, "unanswered");
  return session.modelGate.stepOut(() => scope.run((patience) => ask(question, patience)));
}

function deny(ctx: Context, { text }: Rule, why: string): never {
  const remedy =
    visible(text) === text
      ? `To permit it: /allow ${text}   (at start: --allow ${quote(text)})`
      : "It is not one plain line, so no /allow or --allow rule can be typed for it.";
  notify(ctx, "warning", `denied, as ${why}. ${remedy}`);
  throw new Denied(why);
}
