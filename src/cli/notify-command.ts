import { showNotice } from "../chat/context.js";
import { childEnvironment } from "../chat/settings.js";
import type { SessionEvent } from "../events/events.js";
import { showUnanswered } from "../loop/report/unanswered.js";
import { withTime } from "../messages/alert.js";
import type { OpenSession } from "../session.js";
import { Failure, messageOf } from "../system/failure.js";
import { Children } from "../system/process/children.js";
import { ClippedText } from "../system/text/clip.js";
import { oneLine } from "../system/text/plain-text.js";
import { formatDuration, now, SECOND } from "../system/time/duration.js";
import { Scope } from "../system/time/scope.js";
import { sleepInterruptible } from "../system/time/sleep.js";
import { Wakeup } from "../system/time/wakeup.js";

const TIME_LIMIT_MS = 20 * SECOND;
/** The wait before each try. */
const WAITS_MS = [0, SECOND / 2, 1.5 * SECOND];
const JOBS_LIMIT_MS = 10 * SECOND;
const POLL_MS = 50;
const MAX_NAMES_LENGTH = 1800;

type Notification = { text: string; name?: string };

/** Runs the --notify-command for each notification, one at a time, with the text on its standard input. */
export class NotifyCommand {
  /**
   * These are separate from the session's child processes, which are ended before the last notification is delivered.
   */
  private readonly children: Children;
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;
  /** The loops that a closed terminal has stopped. */
  private stoppedNames?: string;
  private readonly delivered = new Wakeup();
  private readonly abandoned = new AbortController();

  constructor(
    private readonly command: string,
    private readonly opened: OpenSession,
  ) {
    const { settings, secrets } = opened.ctx.session;
    this.children = new Children(settings.cwd, childEnvironment(settings), secrets);
    opened.bus.subscribe((event) => this.onEvent(event), { isNotifyCommand: true });
  }

  /** Closes the session, and names the loops that stop in one last message, after all that they had to tell. */
  async hangUp(): Promise<void> {
    const { ctx, session } = this.opened;
    const loops = ctx.loops.live().filter(({ notifier }) => notifier);
    if (loops.length === 0) return;
    for (const loop of loops) showUnanswered(loop);
    this.stoppedNames = oneLine(loops.map(({ notifier }) => notifier?.name).join(" + "), MAX_NAMES_LENGTH);
    await session.dispose();
  }

  /** Waits at exit until every notification is delivered, or none has succeeded for as long as one try may take. */
  async finish(): Promise<void> {
    await this.drain();
    if (this.stoppedNames) this.tellOfHangUp(this.stoppedNames);
    await this.drain();
    await this.waitForJobs();
  }

  private async drain(): Promise<void> {
    while (this.waiting > 0 && !this.abandoned.signal.aborted) {
      const untilProgress = new Scope(this.delivered.signal);
      void this.queue.then(() => untilProgress.abort("idle"));
      const isStuck = await sleepInterruptible(TIME_LIMIT_MS, untilProgress.signal);
      if (isStuck) return this.abandon();
      // This pause lets a loop's outbox send its next notification, which it does only after the last has been
      // delivered.
      await new Promise((resolve) => setImmediate(resolve));
    }
  }

  private tellOfHangUp(name: string): void {
    const { ctx } = this.opened;
    const { wording } = ctx.session;
    const text = name + wording.punctuation.comma + withTime(wording, now(), wording.terminalClosed);
    ctx.emit({ type: "notification", text, name });
  }

  /** Some `mail` programs hand their message to a job, which systemd or a container would kill as soon as loopchat exits. */
  private async waitForJobs(): Promise<void> {
    for (let waited = 0; waited < JOBS_LIMIT_MS; waited += POLL_MS) {
      if (!this.children.hasLeftJobs() || this.abandoned.signal.aborted) return;
      await sleepInterruptible(POLL_MS, this.abandoned.signal);
    }
  }

  /** Gives up on the remaining notifications at exit, with a warning. */
  abandon(): void {
    if (this.abandoned.signal.aborted) return;
    this.abandoned.abort("abandoned");
    if (this.waiting > 0) this.warn(`${this.waiting} notification(s) were not delivered in time`);
    this.children.killAll();
  }

  /** Queues a notification, and resolves with whether it was delivered. */
  private onEvent(event: SessionEvent): Promise<boolean> | undefined {
    const { ctx } = this.opened;
    if (event.type === "loop_start" && !event.info.facts.rings) {
      showNotice(ctx, "info", ctx.session.wording.neverNotifies(event.info.id));
    }
    if (event.type !== "notification") return undefined;
    this.waiting++;
    const delivery = this.queue.then(() => this.deliver(event));
    this.queue = delivery.finally(() => this.waiting--);
    return delivery;
  }

  private async deliver(notification: Notification): Promise<boolean> {
    let problem: string | undefined;
    for (const ms of WAITS_MS) {
      await sleepInterruptible(ms, this.abandoned.signal);
      problem = await this.tryOnce(notification).catch(messageOf);
      if (problem === undefined) {
        this.delivered.wake();
        return true;
      }
      if (this.abandoned.signal.aborted) return false;
    }
    this.warn(`failed ${WAITS_MS.length} times (${problem}), so this is not delivered yet: ${notification.text}`);
    return false;
  }

  /** Runs the command once, and returns what went wrong, if anything did. */
  private async tryOnce({ text, name = "loopchat" }: Notification): Promise<string | undefined> {
    const output = new ClippedText();
    const timeout = new Failure("timeout", `it took over ${formatDuration(TIME_LIMIT_MS)}`);
    // Background jobs are left running, because `mail` hands its message to one.
    const options = { input: `${text}\n`, onOutput: (chunk: string) => output.push(chunk), leaveJobs: true };
    const env = { LOOP_NAME: name };
    const scope = new Scope(this.abandoned.signal).abortAfter(TIME_LIMIT_MS, timeout);
    const exitCode = await scope.run((signal) =>
      this.children.run({ script: this.command }, { ...options, env, fallbackCwd: "/", signal }),
    );
    if (exitCode === 0) return undefined;
    const lastOutput = oneLine(output.toString().slice(-200), 200);
    return `exit status ${exitCode}${lastOutput && `: ${lastOutput}`}`;
  }

  private warn(text: string): void {
    showNotice(this.opened.ctx, "warning", `--notify-command: ${text}`);
  }
}
