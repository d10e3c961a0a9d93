import { escapeInvisible } from "../../system/text/plain-text.js";
import { quote } from "../../system/text/words.js";
import { formatDuration, MINUTE } from "../../system/time/duration.js";
import { Scope } from "../../system/time/scope.js";
import { type Ask, type Context, notify } from "../context.js";
import type { Rule } from "./rules.js";

const LOOP_PATIENCE_MS = MINUTE;

export interface Request {
  /** What the model wants, in the user's language. */
  wish: string;
  subject: string;
  /** What allow rules are matched against. */
  command: string;
  /** What `a` allows. */
  rule: Rule;
  /** Commands that come with it. Each needs a rule of its own, or else the answer covers it this once. */
  alsoRuns?: string[];
}

export class Denied extends Error {}

/** Returns if the request may go ahead, and throws Denied if not. */
export async function approve(ctx: Context, request: Request): Promise<void> {
  const { approvals } = ctx.session;
  const { command, rule, alsoRuns = [] } = request;
  const lacking = [command, ...alsoRuns].filter((needed) => !approvals.allows(needed));
  if (lacking.length === 0) return;
  if (approvals.mode === "deny") deny(ctx, lacking, "approval mode is deny");
  if (!ctx.ask) deny(ctx, lacking, "nobody can be asked");

  const answer = await askUser(ctx, ctx.ask, request);
  ctx.signal.throwIfAborted();
  if (!answer) deny(ctx, lacking, `no answer within ${formatDuration(LOOP_PATIENCE_MS)}`);
  if (answer === "no") {
    ctx.onDenied?.(lacking);
    throw new Denied("the user said no");
  }
  if (answer === "always") approvals.allow(rule);
}

function askUser({ session, signal, isLooped }: Context, ask: Ask, { wish, subject, rule }: Request): ReturnType<Ask> {
  const answers = session.wording.answers(rule.exact ? "" : escapeInvisible(rule.text));
  const question = session.redact(`${wish}\n  ${escapeInvisible(subject)}\n${answers}`);
  const scope = new Scope(signal);
  if (isLooped) scope.abortAfter(LOOP_PATIENCE_MS, "unanswered");
  return session.modelGate.stepOut(() => scope.run((patience) => ask(question, patience)));
}

function deny(ctx: Context, lacking: string[], why: string): never {
  notify(ctx, "warning", `denied, as ${why}. ${lacking.map(remedyFor).join("\n")}`);
  ctx.onDenied?.(lacking);
  throw new Denied(why);
}

const remedyFor = (command: string) =>
  escapeInvisible(command) === command
    ? `To permit it: /allow ${command}   (at start: --allow ${quote(command)})`
    : "It is not one plain line, so no /allow or --allow rule can be typed for it.";
