import { setMaxListeners } from "node:events";
import type { Pace } from "../../events/facts.js";
import { usageError } from "../../system/failure.js";
import type { LoopContext } from "../base/context.js";
import { minIntervalMsOf } from "../core/checks.js";
import type { Loop } from "../core/loop.js";
import { planLoop } from "../core/plan.js";
import { loopSpec, MAX_COUNT } from "../parse/spec.js";
import type { Loops } from "../run/loops.js";
import { TriggerSchedule } from "../schedule/trigger.js";
import type { Launcher, Registration } from "./contract.js";
import { LauncherObserver } from "./instance.js";

export const DEFAULT_LAUNCHER = { id: "loop", source: "loopchat", label: "the built-in /loop, in the background" };

interface Registered {
  launcher: Launcher;
  disposer: AbortController;
}

/**
 * The launchers that extensions have registered. Each starts an ordinary background loop that ticks when it is told to.
 */
export class Launchers {
  private readonly entries = new Map<string, Registered>();

  constructor(private readonly loops: Loops) {}

  list(): Pick<Launcher, "id" | "source" | "label">[] {
    return [DEFAULT_LAUNCHER, ...[...this.entries.values()].map(({ launcher }) => launcher)];
  }

  register(launcher: Launcher): Registration {
    const { id, launch } = launcher;
    if (typeof id !== "string" || !/^\S+$/.test(id) || typeof launch !== "function") {
      throw usageError("a launcher needs a one-word id and a launch function");
    }
    const existing = this.list().find((known) => known.id === id);
    if (existing) throw usageError(`launcher "${id}" is already registered, by ${existing.source}`);
    const entry = { launcher, disposer: new AbortController() };
    setMaxListeners(0, entry.disposer.signal);
    this.entries.set(id, entry);
    return { dispose: (reason = "disposed") => this.remove(entry, reason) };
  }

  async disposeAll(reason: string): Promise<void> {
    await Promise.all([...this.entries.values()].map((entry) => this.remove(entry, reason)));
  }

  async launch(ctx: LoopContext, id: string, args: string): Promise<Loop> {
    const entry = this.entries.get(id);
    const ids = this.list().map((known) => known.id);
    if (!entry) throw usageError(`no launcher "${id}". Launchers: ${ids.join(", ")}`);
    const { launcher, disposer } = entry;
    const schedule = new TriggerSchedule({ kind: "launcher", id }, minIntervalMsOf(ctx));
    const observer = new LauncherObserver(launcher, args, schedule, disposer.signal);
    const spec = loopSpec({
      line: `/loops launch ${id} ${args}`.trim(),
      body: args || launcher.label || id,
      background: true,
      count: MAX_COUNT,
    });
    const plan = await planLoop(ctx, spec, "model", { schedule, observer });
    return this.loops.startInBackground(ctx, plan);
  }

  private async remove({ launcher, disposer }: Registered, reason: string): Promise<void> {
    if (disposer.signal.aborted) return;
    this.entries.delete(launcher.id);
    disposer.abort(reason);
    const isItsPace = (pace: Pace) => pace.kind === "launcher" && pace.id === launcher.id;
    const instances = this.loops.live().filter(({ plan }) => isItsPace(plan.schedule.pace));
    await Promise.all(instances.map(({ id }) => this.loops.stop(id)));
  }
}
