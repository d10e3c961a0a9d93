import { showNotice } from "../../chat/context.js";
import { Failure, messageOf } from "../../system/failure.js";
import { SECOND } from "../../system/time/duration.js";
import { Scope, unlessAborted } from "../../system/time/scope.js";
import type { LoopContext } from "../base/context.js";
import type { News } from "../base/tick.js";
import { Observer } from "../journal/observer.js";
import type { TriggerSchedule } from "../schedule/trigger.js";
import type { LaunchedInstance, Launcher } from "./contract.js";

const LAUNCH_MS = 30 * SECOND;
const STOP_MS = 2 * SECOND;

/** The observer of a launcher's loop. Its news is the prompt that the launcher last asked for. */
export class LauncherObserver extends Observer {
  /** Stops the instance. It is set once the launch has succeeded. */
  private stop?: () => Promise<void>;
  private prompt = "";

  /** `disposed` aborts, with a reason, when the launcher is unregistered. */
  constructor(
    private readonly launcher: Launcher,
    private readonly args: string,
    private readonly schedule: TriggerSchedule,
    private readonly disposed: AbortSignal,
  ) {
    super();
  }

  override async open(ctx: LoopContext, id: number, cancel: AbortSignal): Promise<void> {
    const { launcher, args } = this;
    const { signal } = new Scope(this.disposed, ctx.signal);
    const prompt = (text: string) => {
      this.prompt = String(text);
      this.schedule.trigger();
    };
    const stop = async (instance: LaunchedInstance) => {
      try {
        const stopping = instance.stop(String(signal.reason ?? "stopped"));
        await within(STOP_MS, Promise.resolve(stopping));
      } catch (error) {
        showNotice(ctx, "warning", `launcher "${launcher.id}" failed to stop: ${messageOf(error)}`);
      }
    };
    const launch = async () => launcher.launch({ instanceId: `${id}`, signal, args, prompt });
    const launching = launch();
    try {
      const instance = await within(LAUNCH_MS, launching, cancel, signal);
      signal.throwIfAborted();
      if (typeof instance?.stop !== "function") throw new Error("launch must return { instanceId, stop }");
      this.stop = () => stop(instance);
    } catch (error) {
      // A launch that ignores its signal may still start an instance later, which is then stopped.
      launching.then((late) => (typeof late?.stop === "function" ? stop(late) : undefined)).catch(() => {});
      const what = signal.aborted ? "was stopped while launching" : `failed: ${messageOf(error)}`;
      throw new Failure("other", `launcher "${launcher.id}" ${what}`);
    }
  }

  override news(): News {
    return { data: [], prompt: this.prompt };
  }

  override async close(): Promise<void> {
    await this.stop?.();
  }
}

/** Puts a time limit on an extension's promise, so that it cannot block the session for ever. */
const within = <T>(ms: number, promise: Promise<T>, ...signals: AbortSignal[]): Promise<T> =>
  new Scope(...signals)
    .abortAfter(ms, new Error(`no answer within ${ms / SECOND}s`))
    .run((signal) => unlessAborted(promise, signal));
