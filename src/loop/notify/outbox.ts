import type { Recipient } from "../../chat/bus.js";
import { showNotice } from "../../chat/context.js";
import type { SessionEvent } from "../../events/events.js";
import { LIMITS } from "../../system/limits.js";
import { packLines, SEPARATOR } from "../../system/text/pack.js";
import { MINUTE, now, SECOND } from "../../system/time/duration.js";
import { onAbort, Scope } from "../../system/time/scope.js";
import { isByUser } from "../base/reasons.js";
import type { Loop } from "../core/loop.js";

const MAX_WAITING = 100;
const FIRST_RETRY_MS = 15 * SECOND;
const MAX_RETRY_MS = 5 * MINUTE;

type Notification = Extract<SessionEvent, { type: "notification" }>;

/** The notify command's backlog is saved apart, so that a failing plugin does not make it repeat itself. */
export type Undelivered = { undelivered: string[]; undeliveredToListeners: string[] };

/** The notifications that one listener has yet to deliver, oldest first. */
interface Queue {
  recipient: Recipient;
  waiting: Notification[];
  /** The listener is busy with the first of `waiting`. */
  isSending: boolean;
  failures: number;
  retry?: NodeJS.Timeout;
}

/**
 * Keeps each of a loop's notifications until it has been delivered. Every listener has a queue of its own: it gets
 * them in order, and one that fails does not hold the others back.
 */
export class Outbox {
  /** Called when the backlog may have changed, so that --state can save it. */
  onChange?: () => void;
  private readonly queues = new Map<Recipient, Queue>();
  /** The notifications that an earlier process left undelivered. They are sent when the loop starts. */
  private restored?: Undelivered;
  private readonly scope = new Scope();

  constructor(private readonly loop: Loop) {}

  /** Aborts when nothing more will be sent. */
  get closed(): AbortSignal {
    return this.scope.signal;
  }

  get undelivered(): Undelivered {
    const queues = [...this.queues.values()];
    const isCommands = ({ recipient }: Queue) => recipient.isNotifyCommand;
    return (
      this.restored ?? {
        undelivered: textsOfLongest(queues.filter(isCommands)),
        undeliveredToListeners: textsOfLongest(queues.filter((queue) => !isCommands(queue))),
      }
    );
  }

  private get isEmpty(): boolean {
    return Object.values(this.undelivered).flat().length === 0;
  }

  get isSending(): boolean {
    return [...this.queues.values()].some(({ isSending }) => isSending);
  }

  open(): void {
    const { ctx, id, ended } = this.loop;
    const { host, leftUndone } = ctx.session;
    leftUndone.delete(this.key);
    const subscriptions = [
      host.events.routeNotifications(id, (recipient, event) => this.add(recipient, event as Notification)),
      // The check waits for the notification of the ending.
      onAbort(ended, () => queueMicrotask(() => this.closeIfDone())),
      // A backlog gets one more try before loopchat exits.
      onAbort(host.closed, () => this.sendAll()),
      onAbort(host.finished, () => this.close()),
    ];
    for (const unsubscribe of subscriptions) onAbort(this.closed, unsubscribe);
  }

  restore({ undelivered, undeliveredToListeners }: Undelivered): void {
    this.restored = { undelivered, undeliveredToListeners };
  }

  /** Sends the restored notifications. It is called as the loop starts, so that they go before any new one. */
  sendRestored(): void {
    const { restored, loop } = this;
    if (!restored) return;
    this.restored = undefined;
    const { recipients, hasNotifyCommand } = loop.ctx.session.host.events;
    const { undelivered, undeliveredToListeners } = restored;
    // If there is no notify command now, the other listeners get its backlog. A version 1 state keeps everyone's there.
    const forListeners = hasNotifyCommand ? undeliveredToListeners : longestOf([undelivered, undeliveredToListeners]);
    const name = loop.notifier?.name ?? loop.plan.config.name;
    const source = { loop: loop.id, background: loop.plan.config.background, time: now() };
    for (const recipient of recipients) {
      const lines = packLines(recipient.isNotifyCommand ? undelivered : forListeners, LIMITS.notification);
      for (const text of lines) this.add(recipient, { type: "notification", text, name, ...source });
    }
  }

  close(): void {
    const { ctx, id, persistence } = this.loop;
    if (!this.isEmpty) ctx.session.leftUndone.add(this.key);
    if (!this.isEmpty && !persistence) showNotice(ctx, "warning", `notifications of loop ${id} were never delivered`);
    for (const { retry } of this.queues.values()) clearTimeout(retry);
    this.scope.abort("closed");
  }

  /** Under --state a later start of the loop has the same key, and takes over what is left. */
  private get key(): string {
    return `notifications of ${this.loop.persistence?.key ?? this.loop.id}`;
  }

  /** An ended loop keeps trying, as its last notification matters most. One that was stopped leaves that to its state. */
  private closeIfDone(): void {
    const { ended, ending, persistence } = this.loop;
    const isLeftToState = persistence !== undefined && (!ending || isByUser(ending));
    if (ended.aborted && !this.isSending && (this.isEmpty || isLeftToState)) this.close();
  }

  private sendAll(): void {
    for (const queue of this.queues.values()) this.sendNext(queue);
  }

  private add(recipient: Recipient, event: Notification): void {
    const queue = this.queues.get(recipient) ?? { recipient, waiting: [], isSending: false, failures: 0 };
    this.queues.set(recipient, queue);
    queue.waiting.push(event);
    if (queue.waiting.length > MAX_WAITING) this.makeRoom(queue);
    this.sendNext(queue);
    this.onChange?.();
  }

  private sendNext(queue: Queue): void {
    clearTimeout(queue.retry);
    while (!queue.isSending && queue.waiting.length > 0) {
      const newest = queue.waiting.at(-1);
      const delivery = queue.recipient.send(queue.waiting[0] as Notification);
      if (!delivery) {
        queue.waiting.shift();
        continue;
      }
      queue.isSending = true;
      void delivery.then((isDelivered) => this.afterTry(queue, isDelivered, newest));
    }
  }

  /** Handles the result of a delivery. `newest` was the last notification in the queue when the try began. */
  private afterTry(queue: Queue, isDelivered: boolean, newest: Notification | undefined): void {
    if (this.closed.aborted) return;
    const hasNewer = queue.waiting.at(-1) !== newest;
    queue.isSending = false;
    queue.failures = isDelivered ? 0 : queue.failures + 1;
    if (isDelivered) queue.waiting.shift();
    else queue.waiting = packed(queue.waiting);

    const retryMs = Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** (queue.failures - 1));
    if (isDelivered || hasNewer) this.sendNext(queue);
    else queue.retry = setTimeout(() => this.sendNext(queue), retryMs).unref();
    this.onChange?.();
    this.closeIfDone();
  }

  /**
   * Packs a full queue, and drops its oldest lines if that is not enough. The first is kept, as it may be being sent.
   */
  private makeRoom(queue: Queue): void {
    const [first, ...rest] = queue.waiting as [Notification, ...Notification[]];
    const lines = packed(rest);
    const dropped = lines.splice(0, Math.max(0, lines.length + 1 - MAX_WAITING));
    for (const { text } of dropped)
      showNotice(this.loop.ctx, "warning", `too many notifications wait, so this is dropped: ${text}`);
    if (dropped.length > 0) this.loop.ctx.session.leftUndone.add("dropped notifications");
    queue.waiting = [first, ...lines];
  }
}

const textsOfLongest = (queues: Queue[]) => longestOf(queues.map(({ waiting }) => waiting.map(({ text }) => text)));

/** Returns the longest backlog. All end with the same notification, so the longest contains the others. */
function longestOf(backlogs: string[][]): string[] {
  const lengthOf = (texts: string[]) => texts.join(SEPARATOR).length;
  return backlogs.reduce((longest, texts) => (lengthOf(texts) > lengthOf(longest) ? texts : longest), []);
}

/**
 * Packs notifications into as few as possible. A packed one has no `facts`, as those describe a single notification.
 */
function packed(events: Notification[]): Notification[] {
  const texts = events.map(({ text }) => text);
  const lines = packLines(texts, LIMITS.notification);
  if (lines.length === events.length) return events;
  const { facts, ...first } = events[0] as Notification;
  return lines.map((text) => ({ ...first, text }));
}
