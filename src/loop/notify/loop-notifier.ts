import type { AlertParts, Ending, Summary } from "../../events/facts.js";
import { describeAlert, describeAllNews, roomForEach } from "../../messages/alert.js";
import { describeSummary, NEWS_ROOM, SHORT_ROOM } from "../../messages/summary.js";
import { LIMITS } from "../../system/limits.js";
import { oneLine } from "../../system/text/plain-text.js";
import { now, SECOND } from "../../system/time/duration.js";
import { type JournalEntry, timeOf } from "../base/entry.js";
import type { Notifier, SentNews } from "../base/notifier.js";
import { isByUser } from "../base/reasons.js";
import type { News, Tick } from "../base/tick.js";
import type { Loop } from "../core/loop.js";
import { infoOf } from "../report/info.js";
import { defaultNameOf, safeWordsOf } from "../wording/name.js";
import { NewsLine } from "../wording/news-line.js";
import { EndingNews } from "./ending.js";
import { isAlarming, isReminder, notifiesOfAnswer, notifiesOfEachFailure } from "./rules.js";

/** A notification before it gets the loop's name. With no `at`, it is dated when it is sent. */
type Draft = AlertParts & { at?: string };

const MAX_HOLD_MS = 5 * SECOND;

/** Decides what a loop's notifications say, and sends them. */
export class LoopNotifier implements Notifier {
  readonly name: string;
  lastNotified?: SentNews;
  lastNews?: SentNews;
  hasToldOfOutage = false;
  private readonly newsLine: NewsLine;
  /** What the current tick has to say so far. */
  private draft: Draft = {};
  /** The tick that ends the loop, until the ending has been notified of. */
  private finalTick?: Tick;
  /** What the model has notified of in the loop's last run. It goes with the ending, so that the user is rung once. */
  private finalNews?: Draft;
  private finalNewsTimer?: NodeJS.Timeout;

  constructor(
    private readonly loop: Loop,
    others: Loop[],
  ) {
    const { config } = loop.plan;
    this.name = config.name ?? uniqueNameOf(loop, others);
    this.newsLine = new NewsLine(config, safeWordsOf(config, loop.ctx.session));
  }

  add({ recovered = [], ...parts }: AlertParts): void {
    this.draft = { ...this.draft, ...parts, recovered: [...(this.draft.recovered ?? []), ...recovered] };
  }

  onTick(tick: Tick, ending: Ending | undefined): void {
    const isAnswered = tick.result === "ran";
    if (isAnswered) this.tellWhatAnswerLeavesOut(tick);
    const isCurrent = isAnswered && !tick.isOutOfDate && !this.isOvertakenByOutage(tick.news);
    const isFinal = this.goesWithEnding(tick, ending);
    const sendsNews = isFinal || notifiesOfAnswer(this.loop, tick);
    const needsNews = isCurrent && (sendsNews || !tick.hasSameResult);
    const news = needsNews ? this.newsOf(tick) : undefined;
    if (sendsNews) Object.assign(this.draft, news);
    this.finalTick = isFinal ? tick : undefined;
    if (!isFinal) this.sendDraftOf(tick);
    if (news && !tick.hasSameResult) this.remember(news);
  }

  flush(): void {
    this.send(this.draft);
    this.draft = {};
  }

  onEnding(ending: Ending): void {
    const { finalTick } = this;
    const finalNews = this.takeFinalNews();
    const draft = { ...this.draft, ...(finalTick && this.failureOf(finalTick)) };
    this.draft = {};
    this.finalTick = undefined;
    if (!this.notifiesOf(ending)) return;
    const endingNews = new EndingNews(this.loop, this.newsLine);
    const news = endingNews.of(ending, draft.news, finalTick);
    const lastNews = this.textOf(news) || finalNews || draft.trouble ? undefined : this.lastNews;
    const { blip } = infoOf(this.loop).facts;
    const note = blip ? describeSummary(this.loop.ctx.session.wording, blip) : draft.note;
    this.send({ ...draft, news, ...finalNews, note, ending: endingNews.withoutCommands(ending), lastNews });
  }

  sendNote(note: string): void {
    this.send({ note });
  }

  onCheck(news: Summary, ending: Ending | undefined): void {
    const { check } = news;
    if (this.loop.plan.config.notifyIf)
      this.lastNotified = check?.isFailing ? { text: this.textOf(news), at: now() } : undefined;
    this.remember({ news });
    if (ending && this.notifiesOf(ending)) this.draft.news = news;
    else this.send({ news });
  }

  /** Several entries share a notification, each after its own time, for as long as they fit. */
  onUnanswered(entries: JournalEntry[]): void {
    const { plan, ctx } = this.loop;
    const { wording } = ctx.session;
    // Under --notify-if a first look counts too, because the model might have notified of it.
    const isWanted = (entry: JournalEntry) => isAlarming(plan, entry) || (plan.config.notifyIf && !entry.isRepeat);
    const wanted = entries.filter((entry) => !entry.isShown && isWanted(entry));
    const drafts: Draft[] = [];
    for (const entry of wanted) {
      const at = timeOf(entry);
      const news = { ...this.newsLine.ofEntry(entry, roomForEach(wanted.length)), earlierChanges: entry.mergedCount };
      const last = drafts.at(-1);
      const together = last && { ...last, moreNews: [...(last.moreNews ?? []), { at, news }] };
      if (together && describeAllNews(wording, together).length <= NEWS_ROOM) drafts[drafts.length - 1] = together;
      else drafts.push({ at, news });
      this.remember({ at, news });
      if (plan.config.notifyIf && isAlarming(plan, entry)) this.lastNotified = { text: this.textOf(news), at: now() };
    }
    for (const draft of drafts) this.send(draft);
  }

  onModelNotifies(news: News, text: string, isOver: boolean): void {
    if (news.isOutOfDate?.() || this.isOvertakenByOutage(news)) return;
    if (!news.entry?.check) this.tellOfRecovery(news.earlier ?? []);
    const summary = this.newsLine.ofReply(hasHadState(news) ? { data: [] } : news, text);
    this.lastNotified = isOver ? undefined : { text: oneLine(this.textOf(summary), 2 * SHORT_ROOM), at: now() };
    const draft = { at: news.entry && timeOf(news.entry), news: summary };
    // A follow may need several more runs for its last lines.
    const endsWithThisRun = this.loop.isFinalRun && !this.loop.plan.config.follow;
    if (endsWithThisRun) this.holdForEnding(draft);
    else this.send(draft);
  }

  /** Keeps the model's notification for the ending, but only briefly, because the model may hang after its call. */
  private holdForEnding(draft: Draft): void {
    // A run whose news goes in parts can notify more than once.
    this.sendFinalNews();
    this.finalNews = draft;
    this.finalNewsTimer = setTimeout(() => this.sendFinalNews(), MAX_HOLD_MS);
  }

  private sendFinalNews(): void {
    this.send(this.takeFinalNews() ?? {});
  }

  private takeFinalNews(): Draft | undefined {
    const { finalNews } = this;
    clearTimeout(this.finalNewsTimer);
    this.finalNews = undefined;
    return finalNews;
  }

  private sendDraftOf(tick: Tick): void {
    const draft = { ...this.draft, ...this.takeFinalNews() };
    this.draft = {};
    if (notifiesOfEachFailure(this.loop.plan.config)) Object.assign(draft, this.failureOf(tick));
    this.send(draft);
  }

  private tellWhatAnswerLeavesOut(tick: Tick): void {
    // An answer may describe only the current state, so earlier changes get a notification of their own.
    if (this.loop.plan.config.notify || tick.ranWithoutModel) this.onUnanswered(tick.news?.earlier ?? []);
    else if (tick.news?.entry) this.tellOfRecovery([...(tick.news.earlier ?? []), tick.news.entry]);
  }

  /** An outage that the user was told of has its end told too, whether or not the model finds that worth a call. */
  private tellOfRecovery(entries: JournalEntry[]): void {
    const isSaidWithEnding = this.finalNews?.news?.check !== undefined;
    if (!this.hasToldOfOutage || this.loop.plan.observer.outages?.current || isSaidWithEnding) return;
    const recovery = entries.findLast(({ check }) => check?.isFailing === false);
    if (!recovery) return;
    this.lastNotified = undefined;
    this.send({ at: timeOf(recovery), news: this.newsLine.ofEntry(recovery, NEWS_ROOM) });
  }

  /** Whether the news is from before an outage that the user has been told of, so that its answer would mislead. */
  private isOvertakenByOutage(news: News | undefined): boolean {
    return this.hasToldOfOutage && news?.entry?.isShown === true && !news.entry.check?.isFailing;
  }

  /** News that was seen during the last run is notified before the ending, so that run's own has to go first. */
  private goesWithEnding({ result }: Tick, ending: Ending | undefined): boolean {
    const hasLaterNews = result === "ran" && this.loop.plan.observer.journal?.unshown.length;
    return ending !== undefined && !hasLaterNews && this.notifiesOf(ending);
  }

  private notifiesOf(ending: Ending): boolean {
    return !isByUser(ending) && !this.loop.persistence?.endsQuietly(ending);
  }

  /** A late model answers news that the user has had. An outage, or a change from while it was away, is not repeated. */
  private newsOf(tick: Tick): Draft {
    const entry = tick.news?.entry;
    const isCatchingUp = hasHadState(tick.news) || (entry?.isShown && this.draft.recovered?.includes("model"));
    if (isCatchingUp) return { news: this.newsLine.ofTick({ ...tick, news: { data: [] } }) };
    return { at: entry && timeOf(entry), news: this.newsLine.ofTick(tick) };
  }

  /** Says why a tick failed, together with what the user would otherwise miss: its change, or a reminder's words. */
  private failureOf(tick: Tick): Draft {
    const { plan } = this.loop;
    const trouble = tick.result === "failed" && tick.news ? this.loop.health.trouble : undefined;
    const entry = tick.news?.entry;
    if (!trouble) return {};
    // A follow that has ended has shown all its lines.
    const isShown = entry?.isShown || (plan.config.follow && this.loop.state === "ended");
    const hasUnshownNews = entry && !isShown && isAlarming(plan, entry);
    if (hasUnshownNews) return { trouble, at: timeOf(entry), news: this.newsLine.ofEntry(entry, NEWS_ROOM) };
    const prompt = oneLine(plan.config.body, NEWS_ROOM);
    return isReminder(plan.config) && prompt !== this.name ? { trouble, news: { line: prompt } } : { trouble };
  }

  private remember({ at = now(), news }: Draft): void {
    const text = oneLine(this.textOf(news), NEWS_ROOM);
    this.lastNews = text ? { at, text } : undefined;
  }

  private textOf(news: Summary | undefined): string {
    return describeAllNews(this.loop.ctx.session.wording, { news });
  }

  private send({ at = now(), ...parts }: Draft): void {
    const { loop, name } = this;
    const { recovered = [], news, moreNews = [], note, trouble, modelLimit, ending } = parts;
    const isEmpty = ![...recovered, this.textOf(news), note, trouble, modelLimit, ending].some(Boolean);
    if (isEmpty) return;
    const states = [news, ...moreNews.map((more) => more.news)].flatMap((each) => each?.check ?? []);
    this.hasToldOfOutage = states.at(-1)?.isFailing ?? this.hasToldOfOutage;
    const alert = { ...parts, note: note && this.newsLine.withoutCommands(note), name, at };
    const info = infoOf(loop);
    const { wording } = loop.ctx.session;
    const text = describeAlert(wording, alert, info);
    const short = describeAlert(wording, alert, info, LIMITS.desktopNotification);
    loop.ctx.emit({ type: "notification", text, name, facts: { alert, info, short } });
  }
}

/** Whether the user has had the state of the check that goes with this news, so that it must not ring again. */
const hasHadState = (news: News | undefined) => news?.entry?.isShown && news.entry.check !== undefined;

/** Returns a name for a loop with no --name. Its id is added if another loop of the session has that name. */
function uniqueNameOf({ id, plan, ctx }: Loop, others: Loop[]): string {
  const name = defaultNameOf(plan.config, ctx.session.settings) || ctx.session.wording.loopLabel(id);
  return others.some(({ notifier }) => notifier?.name === name) ? `${name} #${id}` : name;
}
