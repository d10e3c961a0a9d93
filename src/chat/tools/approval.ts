import { visible } from "../../system/text/plain-text.js";
import { quote } from "../../system/text/words.js";
import { formatDuration, MINUTE } from "../../system/time/duration.js";
import { Scope } from "../../system/time/scope.js";
import { type Context, notify } from "../context.js";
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
export async function approve(ctx: Context, { wish, subject, command, rule }: Request): Promise<void> {
  const { ask, session } = ctx;
  const { approvals } = session;
  if (approvals.mode === "auto" || approvals.rules.some((allowed) => covers(allowed, command))) return;

  let why = approvals.mode === "deny" ? "approval mode is deny" : "nobody can be asked";
  if (ask && approvals.mode === "ask") {
    const question = `${wish}\n  ${visible(subject)}\n${session.wording.answers(rule.exact ? "" : visible(rule.text))}`;
    const scope = new Scope(ctx.signal);
    if (ctx.isLooped) scope.abortAfter(LOOP_PATIENCE_MS, "unanswered");
    const answer = await session.modelGate.stepOut(() => scope.run((signal) => ask(session.redact(question), signal)));
    ctx.signal.throwIfAborted();
    if (answer === "always") approvals.allow(rule);
    if (answer === "no") throw new Denied("the user said no");
    if (answer) return;
    why = `no answer within ${formatDuration(LOOP_PATIENCE_MS)}`;
  }
  const { text } = rule;
  const remedy =
    visible(text) === text
      ? `To permit it: /allow ${text}   (at start: --allow ${quote(text)})`
      : "It is not one plain line, so no /allow or --allow rule can be typed for it.";
  notify(ctx, "warning", `denied, as ${why}. ${remedy}`);
  throw new Denied(why);
}
