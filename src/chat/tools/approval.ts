import { describeRules } from "../../messages/plan.js";
import { escapeInvisible } from "../../system/text/plain-text.js";
import { quote } from "../../system/text/words.js";
import { formatDuration, MINUTE } from "../../system/time/duration.js";
import { Scope } from "../../system/time/scope.js";
import { type Ask, type Context, showNotice } from "../context.js";
import type { Rule } from "./rules.js";

const LOOP_ANSWER_TIMEOUT_MS = MINUTE;

export interface Request {
  /** The first line of the question, which says what the model wants in the user's language. */
  heading: string;
  subject: string;
  /** The text that allow rules are matched against. */
  command: string;
  /** The rule that the answer `a` adds. */
  rule: Rule;
  /** Further commands that the request would run. Each needs its own rule, or else the user's answer covers it once. */
  alsoRuns?: string[];
  /** Allow rules that the request would set up. Those that go beyond the session's need the user's answer. */
  grants?: string[];
}

export class Denied extends Error {}

/** Returns if the request may go ahead, and throws Denied if not. */
export async function approve(ctx: Context, request: Request): Promise<void> {
  const { approvals } = ctx.session;
  const { command, rule, alsoRuns = [], grants = [] } = request;
  const unapproved: string[] = [];
  for (const needed of [command, ...alsoRuns]) {
    if (!(await approvals.allows(needed, ctx.ownRules))) unapproved.push(needed);
  }
  for (const granted of grants) if (!(await approvals.allowsAllOf(granted))) unapproved.push(granted);
  ctx.signal.throwIfAborted();
  if (unapproved.length === 0) return;
  if (approvals.mode === "deny") deny(ctx, unapproved, "approval mode is deny");
  if (!ctx.ask) deny(ctx, unapproved, "nobody can be asked");

  const answer = await askUser(ctx, ctx.ask, request);
  ctx.signal.throwIfAborted();
  if (!answer) deny(ctx, unapproved, `no answer within ${formatDuration(LOOP_ANSWER_TIMEOUT_MS)}`);
  if (answer === "no") {
    ctx.onDenied?.(unapproved);
    throw new Denied("the user said no");
  }
  if (answer === "always") approvals.allow(rule);
}

function askUser(
  { session, signal, isLooped }: Context,
  ask: Ask,
  { heading, subject, rule, grants }: Request,
): ReturnType<Ask> {
  const answers = session.wording.answers(rule.exact ? "" : escapeInvisible(rule.text));
  const lines = [heading, `  ${escapeInvisible(subject)}`, ...describeRules(session.wording, grants), answers];
  const question = session.redact(lines.join("\n"));
  const scope = new Scope(signal);
  if (isLooped) scope.abortAfter(LOOP_ANSWER_TIMEOUT_MS, "unanswered");
  return session.modelQueue.yieldDuring(() => scope.run((timeout) => ask(question, timeout)));
}

function deny(ctx: Context, unapproved: string[], why: string): never {
  showNotice(ctx, "warning", `denied, as ${why}. ${unapproved.map(remedyFor).join("\n")}`);
  ctx.onDenied?.(unapproved);
  throw new Denied(why);
}

const remedyFor = (command: string) =>
  escapeInvisible(command) === command
    ? `To permit it: /allow ${command}   (at start: --allow ${quote(command)})`
    : "It is not one plain line, so no /allow or --allow rule can be typed for it.";
