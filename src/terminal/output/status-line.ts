import type { SessionEvent } from "../../events/events.js";
import type { Wording } from "../../messages/en.js";
import { oneLine } from "../../system/text/plain-text.js";
import { formatWait, HOUR, SECOND } from "../../system/time/duration.js";
import type { Screen } from "./screen.js";
import { widthOf } from "./width.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** The line that changes in place while the foreground waits: a spinner, or a loop's countdown. */
export class StatusLine {
  private timer?: NodeJS.Timeout;
  private unchanged = 0;
  /** What --confirm has held back in the last look, if anything. */
  private blip = "";
  private hasClock = true;

  constructor(
    private readonly screen: Screen,
    private readonly wording: Wording,
    private readonly stopKeys: string,
  ) {}

  onEvent(event: SessionEvent): void {
    if (event.background) return;
    switch (event.type) {
      case "turn_start":
      case "tool_end":
        this.spin("");
        break;
      case "tool_start":
        this.spin(oneLine(`${event.name} ${event.subject}`, 60));
        break;
      case "loop_start":
        this.unchanged = 0;
        this.blip = "";
        this.hasClock = event.info.nextAt !== null;
        if (this.hasClock) this.spin(this.wording.keysStop(this.stopKeys));
        else this.waitForLines();
        break;
      case "iteration_end":
        this.blip = event.quiet && event.unconfirmed ? oneLine(event.text, 40) : "";
        this.unchanged = event.result === "skipped" && !this.blip ? this.unchanged + 1 : 0;
        if (!this.hasClock) this.waitForLines();
        break;
      case "loop_wait":
        this.countDown(Date.parse(event.nextAt));
        break;
      case "reply":
      case "reasoning":
      case "turn_end":
      case "iteration_start":
      case "loop_pause":
      case "loop_end":
        this.clear();
    }
  }

  private clear(): void {
    clearTimeout(this.timer);
    if (!this.screen.status) return;
    this.screen.status = undefined;
    this.screen.refreshStatus();
  }

  private spin(label: string): void {
    const frame = () => FRAMES[Math.floor(performance.now() / FRAME_MS) % FRAMES.length];
    this.show(
      () => `${frame()} ${label}`,
      () => FRAME_MS,
    );
  }

  private waitForLines(): void {
    this.show(
      () => `${this.wording.waitingForLines} · ${this.wording.keysStop(this.stopKeys)}`,
      () => HOUR,
    );
  }

  private countDown(due: number): void {
    const left = () => due - Date.now();
    const text = () => {
      const { wording: w, unchanged, blip } = this;
      const wait = left() > 0 ? formatWait(left()) : "";
      const next = unchanged ? w.quietSoFar(unchanged, wait) : w.nextRun(wait);
      const lead = blip ? `${blip} · ${next}` : next;
      const full = `${lead} · ${w.keysStop(this.stopKeys)}`;
      return widthOf(full) < process.stdout.columns ? full : `${lead} · ${w.keysStop("^C")}`;
    };
    this.show(text, () => (left() > 0 ? (left() % SECOND) + 1 : SECOND));
  }

  private show(text: () => string, nextChangeMs: () => number): void {
    clearTimeout(this.timer);
    this.screen.status = text;
    this.screen.refreshStatus();
    this.timer = setTimeout(() => this.show(text, nextChangeMs), nextChangeMs()).unref();
  }
}
