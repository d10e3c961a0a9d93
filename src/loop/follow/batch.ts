import { done, showNotice } from "../../chat/context.js";
import type { DataBlock } from "../../chat/message.js";
import type { Repeats } from "../../events/facts.js";
import { NEWS_ROOM } from "../../messages/summary.js";
import { LIMITS } from "../../system/limits.js";
import { copyOf } from "../../system/text/plain-text.js";
import type { LoopContext } from "../base/context.js";
import type { News } from "../base/tick.js";
import type { Piece } from "../filters/kinds/ranking.js";
import { showInPieces } from "../output/command.js";
import { entryOf } from "./excerpt.js";
import type { LinePipeline } from "./line-pipeline.js";
import { bytesOf, endOf, firstOf, piecesFrom, textOf } from "./pieces.js";

/** Turns a batch of the oldest lines into news. They leave the backlog only when a run has succeeded on them. */
export function newsOfBatch(
  ctx: LoopContext,
  command: string,
  pipeline: LinePipeline,
  batch: Piece[],
  onRemoved: () => void,
): News {
  const { backlog, kinds } = pipeline;
  const { dropped, shownTo } = backlog;
  const unshown = piecesFrom(batch, shownTo);
  const entry = { ...entryOf(batch), isShown: unshown.length === 0 };
  const text = textOf(batch);
  const repeats = kinds.repeats("untold");
  const isLast = pipeline.exitCode !== undefined && backlog.bytes === bytesOf(batch);
  const exit = isLast ? [{ source: `\`${command}\` has exited`, text: `exit status ${pipeline.exitCode}` }] : [];
  const markRepeatsReported = kinds.snapshotRepeats();
  /**
   * The part that was sent can be less than the batch if the context window is small. The rest then stays in the
   * backlog.
   */
  let sent = batch;
  const cut = (bytes: number) => {
    sent = firstOf(batch, bytes);
    return textOf(sent);
  };
  const forRecord = () => (bytesOf(sent) > LIMITS.output ? entry.text : textOf(sent));
  return {
    data: [{ source: `new lines from \`${command}\``, text, cut }, ...unsent(dropped, repeats), ...exit],
    get change() {
      return forRecord();
    },
    entry,
    isOutOfDate() {
      const { start } = batch[0] as Piece;
      const wasOvertaken = backlog.shownTo > Math.max(shownTo, endOf(sent.at(-1) as Piece));
      // A notification that had to leave lines out may have lacked the very one that the answer is about.
      const wasToldWhole = backlog.shownTo - start <= NEWS_ROOM;
      return wasOvertaken && wasToldWhole;
    },
    async show(shown) {
      sent = batch;
      if (repeats.lines > 0) showNotice(shown, "info", shown.session.wording.lastRepeats(repeats.lines));
      shown.record({ type: "output", command, text: forRecord(), exitCode: null, aside: true });
      await showInPieces(shown, textOf(unshown));
      return done(copyOf(text.slice(-LIMITS.output)));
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
