import { defineTool, type Iteration, outcomeOfError } from "../../chat/context.js";
import { Conversation } from "../../chat/conversation.js";
import { listPrice, loadPrices } from "../../chat/endpoint/price.js";
import type { Outcome, ToolStatus } from "../../chat/events.js";
import type { Data } from "../../chat/message.js";
import { runChatTurn } from "../../chat/turn.js";
import { addUsage, NO_USAGE, totalTokens } from "../../chat/usage.js";
import { formatDate, formatTime } from "../../system/duration.js";
import { Failure } from "../../system/failure.js";
import { oneLine } from "../../system/plain-text.js";
import type { LoopContext } from "../context.js";
import type { Tick } from "../iteration.js";
import type { Loop } from "../loop.js";
import { matchUntil } from "../observe/scan.js";

const LOOP_DONE = "loop_done";

/** Runs a loop's prompt through the one chat path, in the context and under the budget that the loop asked for. */
export async function askModel(outer: LoopContext, loop: Loop, tick: Tick, watched: Data[]): Promise<Outcome> {
  const { plan } = loop;
  const toolResults: ToolStatus[] = [];
  const conditionOnWatched = tick.condition;
  const ctx: LoopContext = {
    ...outer,
    conversation: plan.context === "chat" ? outer.conversation : new Conversation(),
    tools: [
      ...outer.tools.filter(({ name }) => !name.startsWith("loop_")),
      ...(plan.untilTrue ? [doneTool(tick)] : []),
    ],
    iteration: iterationOf(loop, tick, [...previousAnswer(loop), ...watched]),
    emit(event) {
      if (event.type === "tool_end" && event.name !== LOOP_DONE) toolResults.push(event.status);
      outer.emit(event);
    },
  };
  const outcome = await (plan.isCommand
    ? ctx.dispatch(ctx, plan.body)
    : runChatTurn(ctx, loop.schedule.prompt ?? plan.body));
  const checkedNothing = toolResults.length > 0 && !toolResults.includes("done");
  // A model that could check nothing cannot know that the job is done.
  if (checkedNothing) tick.condition = conditionOnWatched;
  if (outcome.status !== "done") return outcome;
  if (checkedNothing) {
    return outcomeOfError(
      ctx,
      new Failure("tools", "every tool call was denied or could not run, so nothing was checked"),
    );
  }

  if (plan.watch.length === 0) tick.condition ??= matchUntil(plan.until, outcome.text);
  if (plan.context === "chat") {
    const added = Buffer.byteLength(JSON.stringify(ctx.conversation.turns.at(-1) ?? ""));
    tick.growth = ctx.session.endpoint.known(ctx.model)?.gauge.tokensIn(added);
  }
  if (plan.background && outcome.text !== loop.lastAnswer?.text) {
    ctx.session.conversation.attach(`loop ${loop.id}`, {
      source: `latest answer of background loop ${loop.id} to: ${oneLine(plan.body, 200)}`,
      text: outcome.text,
      note: `(the latest answer of loop ${loop.id} goes with this prompt)`,
    });
  }
  return outcome;
}

function previousAnswer({ plan, lastAnswer }: Loop): Data[] {
  if (plan.context !== "last" || !lastAnswer) return [];
  const stamp = (date: Date) => `${formatDate(date)} ${formatTime(date).slice(-8)}`;
  const source = `your previous answer, given at ${stamp(lastAnswer.at)}; local time is now ${stamp(new Date())}`;
  return [{ source, text: lastAnswer.text }];
}

function iterationOf(loop: Loop, tick: Tick, data: Data[]): Iteration {
  const { plan, meter } = loop;
  let sentBytes = 0;
  return {
    data,
    instruction:
      plan.untilTrue && `This prompt repeats. Call ${LOOP_DONE} if, and only if, this is true: ${plan.untilTrue}`,
    async beforeRequest(model, bytes) {
      if (plan.untilTrue && !model.offersTools) {
        loop.halt({ reason: "error", cause: "tools", detail: "--until-true needs tools, and this model has none" });
      }
      const prices = plan.budget && "usd" in plan.budget ? await loadPrices(model) : undefined;
      const size = { bytes, tokens: model.gauge.tokensIn(bytes) };
      const overBudget = meter.refuseRequest(size, (input, output) => listPrice(prices, model, input, output));
      if (overBudget) loop.halt(overBudget);
      sentBytes = bytes;
    },
    afterRequest(usage) {
      meter.add(usage, sentBytes);
      if (!tick.usage) loop.modelRuns++;
      tick.usage = addUsage(tick.usage ?? NO_USAGE, usage);
      tick.firstRequestTokens ??= totalTokens(usage);
    },
  };
}

const doneTool = (tick: Tick) =>
  defineTool<{ reason: string }>({
    name: LOOP_DONE,
    description: "End this loop, because its condition is now true.",
    parameters: { reason: { type: "string" } },
    required: ["reason"],
    async run(_ctx, { reason }) {
      tick.condition = `--until-true held (${oneLine(reason, 200)})`;
      return { content: "The loop will end. Give a brief last answer.", summary: "the loop will end" };
    },
  });
