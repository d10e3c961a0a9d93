import { done, showNotice } from "../../chat/context.js";
import type { DataBlock } from "../../chat/message.js";
import type { Repeats } from "../../events/facts.js";
import { LIMITS } from "../../system/limits.js";
import { clip } from "../../system/text/clip.js";
import { copyOf } from "../../system/text/plain-text.js";
import type { LoopContext } from "../base/context.js";
import { bounded } from "../base/entry.js";
import type { News } from "../base/tick.js";
import { showInPieces } from "../output/command.js";
import { startOf } from "./backlog.js";
import type { LinePipeline } from "./line-pipeline.js";

/** Turns a batch of the oldest lines into news. They leave the backlog only when a run has succeeded on them. */
export function newsOfBatch(
  ctx: LoopContext,
  command: string,
  pipeline: LinePipeline,
  { text: batch, seenAt }: { text: string; seenAt: string },
  onRemoved: () => void,
): News {
  const { backlog, kinds } = pipeline;
  const { dropped, shownLength } = backlog;
  const repeats = kinds.repeats("untold");
  const isLast = pipeline.exitCode !== undefined && backlog.bytes === batch.length;
  const exit = isLast ? [{ source: `\`${command}\` has exited`, text: `exit status ${pipeline.exitCode}` }] : [];
  const markRepeatsReported = kinds.snapshotRepeats();
  /**
   * The part that was sent can be less than the batch if the context window is small. The rest then stays in the
   * backlog.
   */
  let sent = batch;
  const cut = (bytes: number) => {
    sent = startOf(batch, bytes);
    return sent;
  };
  return {
    data: [{ source: `new lines from \`${command}\``, text: batch, cut }, ...unsent(dropped, repeats), ...exit],
    get change() {
      return sent;
    },
    entry: { seenAt, text: bounded(batch), isChange: true, isDiff: false, isShown: shownLength >= batch.length },
    isOutOfDate: () => backlog.shownLength > Math.max(shownLength, sent.length),
    async show(shown) {
      sent = batch;
      if (repeats.lines > 0) showNotice(shown, "info", shown.session.wording.lastRepeats(repeats.lines));
      shown.record({ type: "output", command, text: clip(batch, LIMITS.output), exitCode: null, aside: true });
      await showInPieces(shown, batch.slice(shownLength));
      return done(copyOf(batch.slice(-LIMITS.output)));
    },
    acknowledge() {
      if (dropped > 0) showNotice(ctx, "warning", ctx.session.wording.dropped(dropped));
      backlog.remove(sent);
      backlog.dropped -= dropped;
      markRepeatsReported();
      onRemoved();
    },
  };
}

/** Tells the model about the lines that were dropped or only counted. */
function unsent(dropped: number, { lines, commonest }: Repeats): DataBlock[] {
  const text = [
    dropped > 0 && `${dropped} lines were dropped, because too many were waiting; familiar kinds went first.`,
    lines > 0 && `${lines} more lines were of kinds already sent. The commonest, by count and an early example:`,
    ...commonest.map(({ count, sample }) => `${count} x ${sample}`),
  ];
  return dropped + lines > 0 ? [{ source: "lines not sent", text: text.filter(Boolean).join("\n") }] : [];
}
