import type { EventBody, EventSource, SessionEvent } from "../events/events.js";
import { messageOf } from "../system/failure.js";
import { mapStrings } from "../system/json.js";
import type { Mask } from "../system/masking/masker.js";
import { keepEveryRedraw } from "../system/text/plain-text.js";
import { now } from "../system/time/duration.js";
import { waitAtMost } from "../system/time/scope.js";

const REJECTED = "an event listener failed";
const MAX_SHUTDOWN_MS = 5000;
/** Shutdown waits longer for a notification, which may be a loop's verdict. */
const MAX_DELIVERY_MS = 20_000;

type Listener = (event: SessionEvent) => unknown;

export interface Recipient {
  /** Calls one listener. For an async listener, the promise resolves with false if it rejected or returned false. */
  send(event: SessionEvent): Promise<boolean> | undefined;
  isNotifyCommand: boolean;
}

type Route = (recipient: Recipient, event: SessionEvent) => void;

/** Delivers events to subscribers, with a timestamp added, the API key redacted, and notifications masked. */
export class EventBus {
  private readonly listeners = new Map<Listener, { canRedraw: boolean; recipient: Recipient }>();
  private readonly queue: SessionEvent[] = [];
  /** The promises that async listeners have returned and that have not settled yet. */
  private readonly inFlight = new Map<Promise<boolean>, { listener: Listener; event: SessionEvent }>();
  private readonly routes = new Map<number | undefined, Route>();
  private readonly lastRejections = new WeakMap<Listener, string>();
  private current?: Listener;

  constructor(
    private readonly redact: Mask,
    private readonly maskForSending: Mask,
  ) {}

  /**
   * Only a listener that `canRedraw` gets the carriage returns of a progress bar. The others get each redraw as a line.
   */
  subscribe(listener: Listener, { canRedraw = false, isNotifyCommand = false } = {}): () => void {
    const send = (event: SessionEvent) =>
      this.call(listener, event.type === "notification" ? mapStrings(event, this.maskForSending) : event);
    this.listeners.set(listener, { canRedraw, recipient: { send, isNotifyCommand } });
    return () => void this.listeners.delete(listener);
  }

  get recipients(): Recipient[] {
    return [...this.listeners.values()].map(({ recipient }) => recipient);
  }

  get hasNotifyCommand(): boolean {
    return this.recipients.some(({ isNotifyCommand }) => isNotifyCommand);
  }

  /** Lets `route` decide when each listener gets a notification of that loop. Returns the function that ends this. */
  routeNotifications(loop: number, route: Route): () => void {
    this.routes.set(loop, route);
    return () => void this.routes.delete(loop);
  }

  /** An event that a listener causes waits its turn, so that all listeners see the same order. */
  readonly emit = (body: EventBody & EventSource): void => {
    const { queue } = this;
    const isDelivering = queue.length > 0;
    queue.push(mapStrings({ ...body, time: now() }, this.redact));
    if (isDelivering) return;
    for (const event of queue) this.deliver(event);
    queue.length = 0;
  };

  private deliver(event: SessionEvent): void {
    const inLines = event.type === "output" ? { ...event, text: keepEveryRedraw(event.text) } : event;
    const route = event.type === "notification" ? this.routes.get(event.loop) : undefined;
    for (const { canRedraw, recipient } of [...this.listeners.values()]) {
      if (route) route(recipient, event);
      else void recipient.send(canRedraw ? event : inLines);
    }
  }

  private call(listener: Listener, event: SessionEvent): Promise<boolean> | undefined {
    if (!this.listeners.has(listener)) return undefined;
    this.current = listener;
    try {
      const result = listener(event);
      return result instanceof Promise ? this.track(result, listener, event) : undefined;
    } catch (error) {
      this.drop(listener, error);
      return undefined;
    } finally {
      this.current = undefined;
    }
  }

  /**
   * Runs `shutDown`, then gives async listeners time to finish. A listener that calls this does not wait for itself.
   */
  async drainAfter(shutDown: () => Promise<void>): Promise<void> {
    const caller = this.current;
    await shutDown();
    const unfinished = () => [...this.inFlight].filter(([, { listener }]) => listener !== caller);
    if (unfinished().length === 0) return;
    const drain = async () => {
      // The wait repeats because a finished delivery can start the next one of the same loop.
      while (unfinished().length > 0) await Promise.all(unfinished().map(([work]) => work));
    };
    const isDelivering = unfinished().some(([, { event }]) => event.type === "notification");
    await waitAtMost(isDelivering ? MAX_DELIVERY_MS : MAX_SHUTDOWN_MS, drain());
  }

  private track(result: Promise<unknown>, listener: Listener, event: SessionEvent): Promise<boolean> {
    const onRejection = (error: unknown) => {
      this.warnOf(listener, event, error);
      return false;
    };
    const work = result.then((value) => value !== false, onRejection);
    this.inFlight.set(work, { listener, event });
    void work.then(() => this.inFlight.delete(work));
    return work;
  }

  /**
   * Warns that a listener rejected. The listener stays, as a webhook may recover, and a warning never causes another.
   */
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
}
