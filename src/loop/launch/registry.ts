import { notify } from "../../chat/context.js";
import type { Outcome } from "../../chat/events.js";
import { SECOND } from "../../system/duration.js";
import { Failure, messageOf, usageError } from "../../system/failure.js";
import { Scope, unlessAborted } from "../../system/scope.js";
import type { LoopContext } from "../context.js";
import { addLoop, startLoop, stopLoop } from "../control.js";
import type { Loop } from "../loop.js";
import { loopSpec, MOST_ITERATIONS } from "../parse/spec.js";
import { intervalFloorMs, planLoop } from "../plan.js";
import { TriggerSchedule } from "../schedule/trigger.js";
import type { LaunchedInstance, Launcher, Registration } from "./contract.js";

export const DEFAULT_LAUNCHER = { id: "loop", source: "loopchat", label: "the built-in /loop, in the background" };
const LAUNCH_MS = 30 * SECOND;
const STOP_MS = 2 * SECOND;

interface Entry {
  launcher: Launcher;
  /** Each with the controller whose signal its `launch` was given. */
  instances: Map<Loop, AbortController>;
}

/** Extensions' ways to start a loop. An instance is an ordinary background loop that ticks when it is told to. */
export class Launchers {
  private readonly entries = new Map<string, Entry>();

  list(): Pick<Launcher, "id" | "source" | "label">[] {
    return [DEFAULT_LAUNCHER, ...[...this.entries.values()].map(({ launcher }) => launcher)];
  }

  register(launcher: Launcher): Registration {
    const { id, launch } = launcher;
    if (typeof id !== "string" || !/^\S+$/.test(id) || typeof launch !== "function") {
      throw usageError("a launcher needs a one-word id and a launch function");
    }
    const rival = this.list().find((known) => known.id === id);
    if (rival) throw usageError(`launcher "${id}" is already registered, by ${rival.source}`);
    const entry: Entry = { launcher, instances: new Map() };
    this.entries.set(id, entry);
    return { dispose: (reason = "disposed") => this.remove(entry, reason) };
  }

  async disposeAll(reason: string): Promise<void> {
    await Promise.all([...this.entries.values()].map((entry) => this.remove(entry, reason)));
  }

  async launch(ctx: LoopContext, id: string, args: string): Promise<Outcome> {
    const entry = this.entries.get(id);
    if (!entry)
      throw usageError(
        `no launcher "${id}". Launchers: ${this.list()
          .map((known) => known.id)
          .join(", ")}`,
      );
    const { launcher, instances } = entry;
    const schedule = new TriggerSchedule(`when ${id} asks`, intervalFloorMs(ctx));
    const spec = loopSpec({ body: args || launcher.label || id, background: true, count: MOST_ITERATIONS });
    const loop = addLoop(ctx, planLoop(ctx, spec, "model", schedule), schedule);
    const life = loop.controller;
    instances.set(loop, life);

    const prompt = (text: string) => schedule.trigger(String(text));
    const launching = (async () => launcher.launch({ instanceId: `${loop.id}`, signal: life.signal, args, prompt }))();
    const stop = async (instance: LaunchedInstance) => {
      const stopping = (async () =>
        instance.stop(typeof life.signal.reason === "string" ? life.signal.reason : "stopped"))();
      await within(STOP_MS, stopping).catch((error) =>
        notify(ctx, "warning", `launcher "${id}" failed to stop: ${messageOf(error)}`),
      );
    };
    const release = () => {
      life.abort("stopped");
      instances.delete(loop);
    };

    try {
      const instance = await within(LAUNCH_MS, launching, ctx.signal, life.signal);
      life.signal.throwIfAborted();
      if (typeof instance?.stop !== "function") throw new Error("launch must return { instanceId, stop }");
      loop.onEnd = () => {
        release();
        return stop(instance);
      };
      return startLoop(loop, ctx.signal);
    } catch (error) {
      const wasGivenUp = life.signal.aborted;
      release();
      ctx.loops.remove(loop);
      // A launch that ignores its signal may still start something.
      launching.then((late) => (typeof late?.stop === "function" ? stop(late) : undefined)).catch(() => {});
      throw new Failure(
        "other",
        `launcher "${id}" ${wasGivenUp ? "was stopped while launching" : `failed: ${messageOf(error)}`}`,
      );
    }
  }

  private async remove(entry: Entry, reason: string): Promise<void> {
    if (this.entries.get(entry.launcher.id) === entry) this.entries.delete(entry.launcher.id);
    const instances = [...entry.instances];
    for (const [, life] of instances) life.abort(reason);
    await Promise.all(instances.map(([loop]) => stopLoop(loop)));
  }
}

/** An extension's promise must not be able to hold the session for good. */
const within = <T>(ms: number, promise: Promise<T>, ...signals: AbortSignal[]): Promise<T> =>
  new Scope(...signals)
    .abortAfter(ms, new Error(`no answer within ${ms / SECOND}s`))
    .run((signal) => unlessAborted(promise, signal));
