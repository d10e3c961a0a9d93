import { type Iteration, outcomeOfError } from "../../chat/context.js";
import { Conversation } from "../../chat/conversation.js";
import type { Model } from "../../chat/endpoint/model.js";
import { listPrice, loadPrices } from "../../chat/endpoint/price.js";
import type { Data } from "../../chat/message.js";
import { runChatTurn } from "../../chat/turn.js";
import { addUsage, NO_USAGE, totalTokens } from "../../chat/usage.js";
import type { ToolStatus } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import type { Terms } from "../../events/terms.js";
import { Failure } from "../../system/failure.js";
import { formatDate, formatTime } from "../../system/time/duration.js";
import { Scope } from "../../system/time/scope.js";
import type { Meter } from "../budget.js";
import { firstInRank, type Tests, testText } from "../observe/conditions.js";
import type { Answer, Body, Job, LoopContext, Work } from "../parts.js";
import { instructionFor, toolsFor } from "./judgements.js";

/** A prompt or a command file, through the one chat path. `tests` apply to the reply. */
export const promptBody = (terms: Terms, tests: Tests): Body => ({
  callsModel: true,
  waitsInLine: terms.background,
  async run(outer, job) {
    const scope = new Scope(outer.signal);
    const work = await scope.run((signal) => ask({ ...outer, signal }, terms, job, () => scope.abort("refused")));
    const { outcome, condition } = work;
    return {
      ...work,
      condition: firstInRank(condition, outcome.status === "done" ? testText(tests, outcome.text) : undefined),
    };
  },
});

async function ask(outer: LoopContext, terms: Terms, job: Job, giveUp: () => void) {
  const { id, news, lastAnswer, meter, waitOut } = job;
  const work: Omit<Work, "outcome"> = {};
  const checks: ToolStatus[] = [];
  let sentBytes = 0;
  const iteration: Iteration = {
    data: [...(terms.context === "last" && lastAnswer ? [asData(lastAnswer)] : []), ...news.data],
    instruction: instructionFor(terms),
    waitOut,
    async beforeRequest(model, bytes) {
      work.ending = await refusalOf(terms, meter, model, bytes);
      if (work.ending) giveUp();
      sentBytes = bytes;
    },
    afterRequest(usage) {
      meter.add(usage, sentBytes);
      work.usage = addUsage(work.usage ?? NO_USAGE, usage);
      work.firstRequestTokens ??= totalTokens(usage);
    },
  };
  const ownTools = toolsFor(terms, id, (reason) => {
    work.condition = { kind: "judged", reason };
  });
  const ctx: LoopContext = {
    ...outer,
    iteration,
    conversation: terms.context === "chat" ? outer.conversation : new Conversation(),
    tools: [...outer.tools.filter(({ name }) => !name.startsWith("loop_")), ...ownTools],
    emit(event) {
      if (event.type === "tool_end" && !ownTools.some(({ name }) => name === event.name)) checks.push(event.status);
      outer.emit(event);
    },
  };
  let outcome = await (terms.isCommand ? ctx.dispatch(ctx, terms.body) : runChatTurn(ctx, news.prompt || terms.body));

  // A model that was shown nothing and could check nothing has no answer, and cannot know that the job is done.
  if (news.data.length === 0 && checks.length > 0 && !checks.includes("done")) {
    work.condition = undefined;
    const failure = new Failure("tools", "every tool call was denied or could not run, so nothing was checked");
    if (outcome.status === "done") outcome = outcomeOfError(ctx, failure);
  }
  if (terms.context === "chat") {
    const added = Buffer.byteLength(JSON.stringify(ctx.conversation.turns.at(-1) ?? ""));
    work.growth = ctx.session.endpoint.known(ctx.model)?.gauge.tokensIn(added);
  }
  return { ...work, outcome };
}

async function refusalOf(terms: Terms, meter: Meter, model: Model, bytes: number): Promise<Ending | undefined> {
  const option = (terms.untilTrue && "--until-true") || (terms.notifyIf && "--notify-if");
  if (option && !model.offersTools) return { kind: "no_tools", option };
  const prices = terms.budget && "usd" in terms.budget ? await loadPrices(model) : undefined;
  const size = { bytes, tokens: model.gauge.tokensIn(bytes) };
  return meter.refuseRequest(size, (input, output) => listPrice(prices, model, input, output));
}

function asData({ text, at }: Answer): Data {
  const stamp = (date: Date) => `${formatDate(date)} ${formatTime(date).slice(-8)}`;
  return { source: `your previous answer, given at ${stamp(at)}; local time is now ${stamp(new Date())}`, text };
}
