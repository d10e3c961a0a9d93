import type { EventBody, EventSource, SessionEvent } from "../events/events.js";
import { messageOf } from "../system/failure.js";

type Listener = (event: SessionEvent) => unknown;

/** Hands events to subscribers, stamped with the time and with the key hidden. */
export class EventBus {
  private readonly listeners = new Set<Listener>();
  private readonly queue: SessionEvent[] = [];

  constructor(private readonly redact: (text: string) => string) {}

  readonly subscribe = (listener: Listener): (() => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  /** An event that a listener causes waits its turn, so that all listeners see the same order. */
  readonly emit = (body: EventBody & EventSource): void => {
    const { queue } = this;
    if (queue.push(this.hideKey({ ...body, time: new Date().toISOString() }) as SessionEvent) > 1) return;
    for (const event of queue) this.deliver(event);
    queue.length = 0;
  };

  private deliver(event: SessionEvent): void {
    for (const listener of [...this.listeners]) {
      try {
        const result = listener(event);
        if (result instanceof Promise) result.catch((error) => this.drop(listener, error));
      } catch (error) {
        this.drop(listener, error);
      }
    }
  }

  private drop(listener: Listener, error: unknown): void {
    if (!this.listeners.delete(listener)) return;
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
