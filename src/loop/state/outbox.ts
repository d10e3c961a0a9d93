import { MINUTE } from "../../system/time/duration.js";
import type { Loop } from "../loop.js";

const MOST_UNDELIVERED = 100;
const RING_AGAIN_MS = 5 * MINUTE;

/** A loop's notifications, each kept until it has been delivered. So a crash can repeat one, but never lose it. */
export class Outbox {
  /** Resolves when every delivery so far has succeeded or failed. */
  deliveries: Promise<unknown> = Promise.resolve();
  private underWay: { text: string }[] = [];
  private toRingAgain: string[] = [];
  private retry?: NodeJS.Timeout;
  private isClosed = false;

  constructor(
    private readonly loop: Loop,
    private readonly onChange: () => void,
  ) {}

  get undelivered(): string[] {
    return [...this.toRingAgain, ...this.underWay.map(({ text }) => text)];
  }

  get isDelivering(): boolean {
    return this.underWay.length > 0;
  }

  recall(undelivered: string[]): void {
    this.toRingAgain = undelivered;
  }

  add(text: string): void {
    const entry = { text };
    this.underWay = [...this.underWay, entry].slice(-MOST_UNDELIVERED);
    // Once the other listeners have heard of it too.
    const delivery = Promise.resolve().then(async () => {
      const isDelivered = await this.loop.ctx.session.host.events.notified(text);
      this.underWay = this.underWay.filter((other) => other !== entry);
      if (!isDelivered) this.keepForLater(text);
      this.onChange();
    });
    this.deliveries = Promise.all([this.deliveries, delivery]).then(() => {});
  }

  /** As one notification, so that many old ones cannot keep a new one waiting. */
  ringAgain(): void {
    const lines = this.toRingAgain.splice(0).flatMap((text) => text.split("\n"));
    clearTimeout(this.retry);
    this.retry = undefined;
    if (lines.length > 0) this.loop.ctx.emit({ type: "notification", text: lines.slice(-MOST_UNDELIVERED).join("\n") });
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.retry);
  }

  private keepForLater(text: string): void {
    this.toRingAgain = [...this.toRingAgain, ...text.split("\n")].slice(-MOST_UNDELIVERED);
    if (!this.isClosed) this.retry ??= setTimeout(() => this.ringAgain(), RING_AGAIN_MS).unref();
  }
}
