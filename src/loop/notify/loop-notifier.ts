import type { AlertParts, Ending } from "../../events/facts.js";
import { describeAlert, withTime } from "../../messages/alert.js";
import { joined } from "../../messages/loop.js";
import { LIMITS } from "../../system/limits.js";
import { SEPARATOR } from "../../system/text/pack.js";
import { isByUser } from "../endings/reasons.js";
import type { JournalEntry } from "../journal/entry.js";
import type { Loop } from "../loop.js";
import { containsLine } from "../observe/conditions.js";
import { changeOf } from "../report/history.js";
import { infoOf } from "../report/info.js";
import type { News, Tick } from "../tick.js";
import { defaultNameOf } from "./name.js";
import { NEWS_ROOM, NewsLine, SHORT_ROOM } from "./news-line.js";
import type { Notifier } from "./notifier.js";
import { troubleOf } from "./trouble.js";

/** A notification before it gets the loop's name. With no `at`, it is dated when it is sent. */
type Draft = AlertParts & { at?: string };

/** Decides what a loop's notifications say, and sends them. */
export class LoopNotifier implements Notifier {
  readonly name: string;
  private readonly newsLine: NewsLine;
  /** What the current tick has to say so far. */
  private draft: Draft = {};
  /** The tick that ends the loop, until the ending has been notified of. */
  private finalTick?: Tick;
  private lastNews?: AlertParts["lastNews"];

  constructor(
    private readonly loop: Loop,
    others: Loop[],
  ) {
    this.name = loop.plan.config.name ?? uniqueNameOf(loop, others);
    this.newsLine = new NewsLine(loop.ctx, loop.plan.config);
  }

  add({ recovered = [], ...parts }: AlertParts): void {
    this.draft = { ...this.draft, ...parts, recovered: [...(this.draft.recovered ?? []), ...recovered] };
  }

  onTick(tick: Tick, ending: Ending | undefined): void {
    const { config } = this.loop.plan;
    const isAnswered = tick.result === "ran" && !tick.ranWithoutModel;
    // An answer may describe only the current state, so earlier changes get a notification of their own.
    if (isAnswered && config.notify) this.onUnanswered(tick.news?.earlier ?? []);
    const isCurrent = isAnswered && !tick.isOutOfDate;
    const isFinal = ending !== undefined && this.notifiesOf(ending);
    const news = isCurrent ? this.newsOf(tick) : undefined;
    const draft = { ...this.draft, ...(isFinal || (config.notify && tick.isChange) ? news : {}) };
    this.draft = isFinal ? draft : {};
    this.finalTick = isFinal ? tick : undefined;
    if (!isFinal) this.send(draft);
    if (news && !tick.isQuiet) this.remember(news);
  }

  onEnding(ending: Ending): void {
    const { draft, finalTick, loop } = this;
    this.draft = {};
    this.finalTick = undefined;
    if (!this.notifiesOf(ending)) return;
    const news = "line" in ending ? this.newsOfCondition(ending, draft, finalTick) : draft.news;
    const trouble = finalTick && troubleOf(loop.plan, finalTick);
    const lastNews = news || trouble ? undefined : this.lastNews;
    this.send({ ...draft, news, trouble, ending: this.withoutCommands(ending), lastNews });
  }

  /** Several entries share a notification, each after its own time, for as long as they fit. */
  onUnanswered(entries: JournalEntry[]): void {
    const { plan, ctx } = this.loop;
    const { wording } = ctx.session;
    // Under --notify-if a first look counts too, because the model might have notified of it.
    const wanted = entries.filter(({ isShown, isChange }) => !isShown && (plan.config.notifyIf || isChange));
    const room = Math.max(SHORT_ROOM, Math.floor(NEWS_ROOM / wanted.length) - SHORT_ROOM / 4);
    const drafts: { at: string; news: string }[] = [];
    for (const entry of wanted) {
      const merged = entry.mergedCount && wording.moreChanges(entry.mergedCount);
      const news = joined([this.newsLine.ofEntry(entry, room), merged], SEPARATOR);
      const last = drafts.at(-1);
      const together = last && last.news + SEPARATOR + withTime(wording, entry.seenAt, news);
      if (last && together && together.length <= NEWS_ROOM) last.news = together;
      else drafts.push({ at: entry.seenAt, news });
      this.remember({ at: entry.seenAt, news });
    }
    for (const draft of drafts) this.send(draft);
  }

  onModelNotifies(news: News, text: string): void {
    if (!news.isOutOfDate?.()) this.send({ at: news.entry?.seenAt, news: this.newsLine.ofReply(news, text) });
  }

  private notifiesOf(ending: Ending): boolean {
    return !isByUser(ending) && !this.loop.persistence?.endsQuietly(ending);
  }

  /** When the model is back, it answers news that the user has had. That change is not repeated as if it were new. */
  private newsOf(tick: Tick): Draft {
    const entry = tick.news?.entry;
    const isCatchingUp = entry?.isShown && this.draft.recovered?.includes("model");
    if (isCatchingUp) return { news: this.newsLine.ofTick({ ...tick, news: { data: [] } }) };
    return { at: entry?.seenAt, news: this.newsLine.ofTick(tick) };
  }

  /** Returns the final tick's news if it is a diff or an answer about the line that met a condition, or else that line. */
  private newsOfCondition(condition: { line: string }, { news = "" }: Draft, tick: Tick | undefined): string {
    const isAnswer = this.loop.plan.body.callsModel && tick?.outcome.status === "done" && tick.outcome.text !== "";
    const input = tick ? changeOf(tick) : "";
    const isAnswerAboutIt = isAnswer && containsLine(input, condition);
    const namesIt = (isAnswer || tick?.news?.isDiff) && containsLine(news, condition);
    return news && (isAnswerAboutIt || namesIt) ? news : this.newsLine.withoutCommands(condition.line);
  }

  private withoutCommands(ending: Ending): Ending {
    const { newsLine } = this;
    if (ending.kind === "broken") return { kind: "broken", error: ending.brief ?? ending.error };
    if (ending.kind === "judged") return { kind: "judged", reason: newsLine.withoutCommands(ending.reason) };
    return "text" in ending ? { ...ending, text: newsLine.withoutCommands(ending.text) } : ending;
  }

  private remember({ at = new Date().toISOString(), news }: Draft): void {
    this.lastNews = news ? { at, text: news } : undefined;
  }

  private send({ at = new Date().toISOString(), ...parts }: Draft): void {
    const { loop, name } = this;
    const isEmpty = !parts.recovered?.length && !parts.news && !parts.trouble && !parts.modelLimit && !parts.ending;
    if (isEmpty) return;
    const alert = { ...parts, name, at };
    const info = infoOf(loop);
    const { wording } = loop.ctx.session;
    const text = describeAlert(wording, alert, info);
    const short = describeAlert(wording, alert, info, LIMITS.desktopNotification);
    loop.ctx.emit({ type: "notification", text, name, facts: { alert, info, short } });
  }
}

/** Returns a name for a loop with no --name. Its id is added if another loop of the session has that name. */
function uniqueNameOf({ id, plan, ctx }: Loop, others: Loop[]): string {
  const name = defaultNameOf(plan.config, ctx.session.settings) || ctx.session.wording.loopLabel(id);
  return others.some(({ notifier }) => notifier?.name === name) ? `${name} #${id}` : name;
}
