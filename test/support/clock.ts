import { vi } from "vitest";
import { sleepInterruptible } from "../../src/system/time/sleep.ts";
import { chat } from "./session.ts";

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
export const advance = (ms) => vi.advanceTimersByTimeAsync(ms);

export const useFakeClock = (now = "2030-01-07T08:00:00") =>
  vi.useFakeTimers({ now: new Date(now), toFake: ["setTimeout", "clearTimeout", "Date", "performance"] });

/** A session on a fake clock, whose looped commands take as long as `durations` says. */
export async function onFakeClock({ durations = [], now = undefined, handlers = [], options = {}, host = {} } = {}) {
  const t = await chat(handlers, options, host);
  useFakeClock(now);
  const starts = [];
  t.on("iteration_start", () => starts.push(Math.round(performance.now() / 100) * 100));
  const { dispatch } = t.ctx;
  t.ctx.dispatch = async (ctx, ...rest) => {
    await sleepInterruptible(durations.shift() ?? 0, ctx.signal);
    return dispatch(ctx, ...rest);
  };
  return { ...t, starts };
}

/** Waits for real input and output, such as a request or a child process, while the fake clock stands still. */
export async function standingStill(promise) {
  let isSettled = false;
  const settled = promise.finally(() => {
    isSettled = true;
  });
  while (!isSettled) await advance(0);
  return settled;
}

/** Makes watched commands answer from `look(command)`, which may sleep on the fake clock, in place of a shell. */
export function fakeShell(t, look) {
  vi.spyOn(t.ctx.session.children, "run").mockImplementation(async ({ script }, { signal, onOutput }) => {
    const { output = "", exitCode = 0, ms = 0 } = look(script);
    if (ms) await sleepInterruptible(ms, signal);
    signal.throwIfAborted();
    onOutput(output);
    return exitCode;
  });
}
