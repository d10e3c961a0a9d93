import type { EventBody, EventSource, SessionEvent } from "../events/events.js";
import { messageOf } from "../system/failure.js";
import { everyDrawing } from "../system/text/plain-text.js";

type Listener = (event: SessionEvent) => unknown;

/** Hands events to subscribers, stamped with the time and with the key hidden. */
export class EventBus {
  private readonly listeners = new Map<Listener, { canRedraw: boolean }>();
  private readonly queue: SessionEvent[] = [];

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
        const result = listener(canRedraw ? event : inLines);
        if (result instanceof Promise) result.catch((error) => this.drop(listener, error));
      } catch (error) {
        this.drop(listener, error);
      }
    }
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
