import { outcomeOfError, showNotice } from "../../chat/context.js";
import type { DataBlock } from "../../chat/message.js";
import { addUsage, NO_USAGE } from "../../chat/usage.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { Failure } from "../../system/failure.js";
import { abridge } from "../../system/text/abridge.js";
import { startOf } from "../../system/text/clip.js";
import { now } from "../../system/time/duration.js";
import type { LoopContext } from "../base/context.js";
import type { News, RunResult } from "../base/tick.js";
import type { RunInput } from "./body.js";

const MAX_PARTS = 32;
const SOURCE = "one part of the news, which is too long to be given at once; other parts come separately";
const TOO_MUCH_NEWS = "the news is far too long for the model's context window, so it was not judged";

/** A run's first turn, in which each block of data was shortened to `bytesThatFit`. */
interface FirstTurn {
  input: RunInput;
  result: RunResult;
  bytesThatFit: number;
}

/** A verdict covers only news that the model has seen, so what did not fit its window follows in turns of its own. */
export async function judgeInParts(
  ctx: LoopContext,
  { untilTrue }: LoopConfig,
  { input, result: first, bytesThatFit }: FirstTurn,
  runTurn: (input: RunInput) => Promise<RunResult>,
): Promise<RunResult> {
  let rest = unseenTextOf(input.news, bytesThatFit);
  if (!rest) return first;
  // A part alone could make a condition such as "all are ready" look true.
  const background = untilTrue ? input.news.data.map((block) => shortened(block, bytesThatFit / 2)) : [];
  let result = first;
  for (let number = 1; rest && isUndecided(result); number++) {
    showNotice(ctx, "info", `the news does not fit the context window, so it goes in parts: part ${number}`);
    const part = new Part(rest);
    const lastNotified = result.notification ? { text: result.notification, at: now() } : input.lastNotified;
    const news = { ...input.news, data: [...background, part] };
    result = combined(result, await runTurn({ ...input, news, lastNotified, isPart: true }));
    rest = rest.slice(part.sentLength);
    const isHopeless = rest.length > part.sentLength * (MAX_PARTS - number);
    if (isHopeless && isUndecided(result)) {
      return { ...result, outcome: outcomeOfError(ctx, new Failure("context", TOO_MUCH_NEWS)) };
    }
  }
  return result;
}

/** Whether more news could still change a run's verdict, as it has neither failed nor met its condition. */
const isUndecided = ({ outcome, condition }: RunResult) => outcome.status === "done" && !condition;

function unseenTextOf({ data, change }: News, bytesThatFit: number): string {
  // A follow's lines can be cut, and those that do not fit wait for its next run.
  const abridged = data.filter(({ text, cut }) => !cut && Buffer.byteLength(text) > bytesThatFit);
  if (abridged.length === 0) return "";
  // Beside a change, the whole output is only its background.
  const text = change ?? abridged.map((block) => `[${block.source}]\n${block.text}\n`).join("");
  return Buffer.byteLength(text) > bytesThatFit ? text : "";
}

const shortened = ({ source, text }: DataBlock, bytes: number) => ({ source, text: abridge(text, Math.floor(bytes)) });

/** A block that sends as much of its start as the window takes. */
class Part implements DataBlock {
  readonly source = SOURCE;
  sentLength = 0;

  constructor(readonly text: string) {}

  readonly cut = (bytes: number): string => {
    const start = startOf(this.text, bytes);
    this.sentLength = start.length;
    return start;
  };
}

/** The run's answer is that of its latest turn that said yes or failed, or else of its first. */
function combined(before: RunResult, part: RunResult): RunResult {
  const usage = addUsage(before.usage ?? NO_USAGE, part.usage ?? NO_USAGE);
  const isNo = isUndecided(part) && !part.notification;
  return { ...before, ...(!isNo && part), usage };
}
