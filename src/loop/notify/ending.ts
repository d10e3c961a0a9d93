import type { Ending, Summary } from "../../events/facts.js";
import { describeSummary, NEWS_ROOM } from "../../messages/summary.js";
import type { Tick } from "../base/tick.js";
import type { Loop } from "../core/loop.js";
import { changeOf } from "../history/history.js";
import { containsLine } from "../output/conditions.js";
import type { NewsLine } from "../wording/news-line.js";

/** Decides what the notification of a loop's ending starts with. */
export class EndingNews {
  constructor(
    private readonly loop: Loop,
    private readonly newsLine: NewsLine,
  ) {}

  /** `news` is that of the final `tick`, if it had any. The state of a check leads, if it has changed or is failing. */
  of(ending: Ending, news: Summary | undefined, tick: Tick | undefined): Summary | undefined {
    const { outages } = this.loop.plan.observer;
    const own = "line" in ending ? this.ofCondition(ending, news, tick) : news;
    const check = news?.check ?? outages?.ongoing;
    if (!check) return own;
    if (own && this.textOf(own)) return { ...own, check };
    return outages?.summaryOf(check);
  }

  withoutCommands(ending: Ending): Ending {
    const { newsLine } = this;
    if (ending.kind === "broken") return { kind: "broken", error: ending.brief ?? ending.error };
    if (ending.kind === "judged") return { kind: "judged", reason: newsLine.withoutCommands(ending.reason) };
    return "text" in ending ? { ...ending, text: newsLine.withoutCommands(ending.text) } : ending;
  }

  /**
   * Returns the news if it is a diff or an answer about the line that met a condition, or else that line. Followed
   * errors that no model has judged come after it.
   */
  private ofCondition(condition: { line: string }, news: Summary | undefined, tick: Tick | undefined): Summary {
    const { loop, newsLine } = this;
    const { highlights = "" } = tick?.news?.entry ?? {};
    const isUnjudged = !loop.body.callsModel && containsLine(highlights, condition);
    if (isUnjudged) return { line: newsLine.ofHighlights(highlights, NEWS_ROOM) };
    const line = { line: newsLine.withoutCommands(condition.line) };
    if (!news || !tick) return line;
    const isAnswer = loop.plan.body.callsModel && tick.outcome.status === "done" && tick.outcome.text !== "";
    const isAnswerAboutIt = isAnswer && containsLine(changeOf(tick), condition);
    const namesIt = (isAnswer || tick.news?.isDiff) && containsLine(this.textOf(news), condition);
    return isAnswerAboutIt || namesIt ? news : line;
  }

  private textOf(news: Summary): string {
    return describeSummary(this.loop.ctx.session.wording, news, NEWS_ROOM);
  }
}
