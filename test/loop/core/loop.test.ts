import fc from "fast-check";
import { expect, test } from "vitest";
import { planLoop } from "../../../src/loop/core/plan.ts";
import { loopSpec } from "../../../src/loop/parse/spec.ts";
import { runLoop } from "../../../src/loop/run/run.ts";
import { IntervalSchedule } from "../../../src/loop/schedule/interval.ts";
import { TriggerSchedule } from "../../../src/loop/schedule/trigger.ts";
import { openSession } from "../../../src/session.ts";
import { sleepInterruptible } from "../../../src/system/time/sleep.ts";
import { advance, MINUTE, SECOND, useFakeClock } from "../../support/clock.ts";
import { workspace } from "../../support/session.ts";

const GAP = 10 * SECOND;
const ORDERS = ["pause", "resume", "stop", "cancel", "trigger", "fail", "mend", "busy", "free", "hold"];
const EVENTS = ["loop_start", "loop_state", "loop_wait", "iteration_start", "iteration_end", "loop_pause"];

/** The model: what each event may follow, and the state that it leaves the loop in. */
const MACHINE = {
  new: { loop_start: "idle" },
  idle: { loop_wait: "idle", loop_state: "ticking", loop_pause: "paused", loop_end: "ended" },
  ticking: {
    loop_info: "ticking",
    loop_state: "ticking",
    loop_wait: "ticking",
    iteration_start: "acting",
    iteration_end: "idle",
  },
  acting: { loop_info: "acting", iteration_end: "idle" },
  paused: { loop_start: "idle", loop_end: "ended" },
  ended: {},
};

const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ ms: fc.constantFrom(0, 1, SECOND, GAP, 3 * GAP) }) },
  { weight: 3, arbitrary: fc.record({ order: fc.constantFrom("trigger", "resume", "pause") }) },
  { weight: 3, arbitrary: fc.record({ order: fc.constantFrom(...ORDERS) }) },
  // The same order, given from inside a listener.
  { weight: 2, arbitrary: fc.record({ order: fc.constantFrom(...ORDERS), on: fc.constantFrom(...EVENTS) }) },
);
const shape = fc.record({
  background: fc.boolean(),
  isTriggered: fc.boolean(),
  workMs: fc.constantFrom(0, SECOND, 2.5 * GAP),
  count: fc.constantFrom(2, 100),
});

test("under any sequence of commands, a loop ends exactly once, every call settles, and no tick or trigger is lost", async () => {
  const place = workspace();
  useFakeClock();
  const property = fc.asyncProperty(shape, fc.array(step, { maxLength: 30, size: "max" }), async (kind, steps) => {
    const { session, ctx } = openSession(place, { localServers: [] });
    const { background, count } = kind;
    const schedule = kind.isTriggered
      ? new TriggerSchedule({ kind: "launcher", id: "x" }, GAP)
      : new IntervalSchedule(GAP);
    const plan = await planLoop(ctx, loopSpec({ body: "x", background, count }), "model", { schedule });
    let [isFailing, triggers, unsettled, state, accounted, begunAt, cancel] = [
      false,
      0,
      0,
      "new",
      0,
      0,
      new AbortController(),
    ];
    plan.body = {
      ...plan.body,
      async run({ signal }) {
        const isWhole = await sleepInterruptible(kind.workMs, signal);
        const outcome = isFailing ? { status: "failed", cause: "other", error: "no" } : { status: "done", text: "" };
        return { outcome: isWhole ? outcome : { status: "cancelled" } };
      },
    };
    const call = (promise) => {
      unsettled++;
      promise.then(() => unsettled--);
    };
    const turns = [];
    const actions = {
      pause: () => call(ctx.loops.pause(1)),
      resume: () => call(ctx.loops.resume(1, cancel.signal)),
      stop: () => call(ctx.loops.stop(1)),
      cancel() {
        cancel.abort();
        cancel = new AbortController();
      },
      trigger: () => kind.isTriggered && ++triggers && schedule.trigger(),
      fail: () => (isFailing = true),
      mend: () => (isFailing = false),
      busy: () => turns.push(ctx.session.modelQueue.enterNow()),
      free: () => turns.pop()?.(),
      hold: () => ctx.session.endpoint.noteRetryAfter(2 * GAP),
    };
    const [armed, illegal, lost] = [[], [], []];
    let [lastLookAt, slots] = [0, 0];
    session.subscribe(({ type, result, merged, info }) => {
      if (![...EVENTS, "loop_end"].includes(type)) return;
      if (!MACHINE[state][type]) illegal.push(`${type} when ${state}`);
      state = MACHINE[state][type] ?? state;
      if (type === "loop_start") slots = 0;
      if (type === "loop_state" && info.state === "running") lastLookAt = performance.now();
      if (type === "loop_state" && slots === 0) [begunAt, slots] = [lastLookAt, Number.EPSILON];
      if (type === "iteration_end") {
        accounted += merged + (result === "cancelled" ? 0 : 1);
        slots += merged + 1;
        // Every slot up to the last look is reported, and at most the next one.
        const extra = Math.round(slots) - 1 - Math.floor((lastLookAt - begunAt) / GAP + 1e-9);
        if (!kind.isTriggered && extra !== 0 && extra !== 1) lost.push(extra);
      }
      const at = armed.findIndex(({ on }) => on === type);
      if (at >= 0) actions[armed.splice(at, 1)[0].order]();
    });

    const starter = { ...ctx, signal: cancel.signal };
    if (background) call(ctx.loops.startInBackground(starter, plan));
    else call(ctx.loops.add(starter, plan).then((loop) => runLoop(loop, starter.signal)));
    for (const next of steps) {
      if (next.on) armed.push(next);
      else if (next.order) actions[next.order]();
      else await advance(next.ms);
    }
    // With nothing in its way, a loop that is still alive catches up.
    armed.length = 0;
    for (const order of ["mend", ...turns.map(() => "free")]) actions[order]();
    await advance(MINUTE);
    actions.resume();
    await advance(MINUTE);
    if (kind.isTriggered && state !== "ended") expect(accounted).toBe(triggers);

    actions.stop();
    await advance(0);
    expect({ state, illegal, lost, unsettled }).toEqual({ state: "ended", illegal: [], lost: [], unsettled: 0 });
    // It has given up its place in line.
    expect(ctx.session.modelQueue.join().admitted.aborted).toBe(true);
    await session.dispose();
  });
  await fc.assert(property, { numRuns: 400 });
});
