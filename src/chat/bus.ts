import type { EventBody, EventSource, SessionEvent } from "../events/events.js";
import { messageOf } from "../system/failure.js";
import { everyDrawing } from "../system/text/plain-text.js";
import { waitAtMost } from "../system/time/scope.js";

const REJECTED = "an event listener failed";
const LONGEST_GOODBYE_MS = 5000;

type Listener = (event: SessionEvent) => unknown;

/** Hands events to subscribers, stamped with the time and with the key hidden. */
export class EventBus {
  private readonly listeners = new Map<Listener, { canRedraw: boolean }>();
  private readonly queue: SessionEvent[] = [];
  /** What async listeners are still doing. A listener that resolves with false has not delivered its event. */
  private readonly inFlight = new Map<Promise<unknown>, { listener: Listener; event: SessionEvent }>();
  private readonly lastRejections = new WeakMap<Listener, string>();
  private current?: Listener;

  constructor(private readonly redact: (text: string) => string) {}

  /** Only a listener that `canRedraw` a line gets a command's CRs. For the others, each drawing is a line. */
  subscribe(listener: Listener, { canRedraw = false } = {}): () => void {
    this.listeners.set(listener, { canRedraw });
    return () => void this.listeners.delete(listener);
  }

  /** An event that a listener causes waits its turn, so that all listeners see the same order. */
  readonly emit = (body: EventBody & EventSource): void => {
    const { queue } = this;
    const isDelivering = queue.length > 0;
    queue.push(this.hideKey({ ...body, time: new Date().toISOString() }));
    if (isDelivering) return;
    for (const event of queue) this.deliver(event);
    queue.length = 0;
  };

  private deliver(event: SessionEvent): void {
    const inLines = event.type === "output" ? { ...event, text: everyDrawing(event.text) } : event;
    for (const [listener, { canRedraw }] of [...this.listeners]) {
      try {
        this.current = listener;
        const result = listener(canRedraw ? event : inLines);
        if (result instanceof Promise) this.track(result, listener, event);
      } catch (error) {
        this.drop(listener, error);
      }
    }
    this.current = undefined;
  }

  /** Resolves when async listeners have dealt with a notification: with false if it was not delivered. */
  async notified(text: string): Promise<boolean> {
    const deliveries = [...this.inFlight].filter(
      ([, { event }]) => event.type === "notification" && event.text === text,
    );
    const results = await Promise.all(deliveries.map(([work]) => work));
    return !results.includes(false);
  }

  /** Runs `lastWords`, then gives async listeners a few seconds. A listener that calls this does not wait for itself. */
  async drainAfter(lastWords: () => Promise<void>): Promise<void> {
    const caller = this.current;
    await lastWords();
    const works = [...this.inFlight].flatMap(([work, { listener }]) => (listener === caller ? [] : [work]));
    if (works.length > 0) await waitAtMost(LONGEST_GOODBYE_MS, Promise.all(works));
  }

  private track(result: Promise<unknown>, listener: Listener, event: SessionEvent): void {
    const work = result.catch((error) => this.warnOf(listener, event, error));
    this.inFlight.set(work, { listener, event });
    void work.then(() => this.inFlight.delete(work));
  }

  /** A webhook that is down now may be up later, so its listener stays. It is not warned of in a circle. */
  private warnOf(listener: Listener, event: SessionEvent, error: unknown): void {
    const message = messageOf(error);
    const isAboutRejection = event.type === "notice" && event.text.startsWith(REJECTED);
    const isRepeat = this.lastRejections.get(listener) === message && event.type !== "notification";
    this.lastRejections.set(listener, message);
    if (!isAboutRejection && !isRepeat)
      this.emit({ type: "notice", level: "warning", text: `${REJECTED}: ${message}` });
  }

  private drop(listener: Listener, error: unknown): void {
    if (!this.listeners.has(listener)) return;
    this.listeners.delete(listener);
    this.emit({
      type: "notice",
      level: "warning",
      text: `an event listener threw and was removed: ${messageOf(error)}`,
    });
  }

  /** A deep copy, without the key. */
  hideKey<T>(value: T): T {
    if (typeof value === "string") return this.redact(value) as T;
    if (Array.isArray(value)) return value.map((item) => this.hideKey(item)) as T;
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, this.hideKey(inner)])) as T;
  }
}
