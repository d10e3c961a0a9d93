import { NoiseFilter } from "../src/loop/observe/noise/filter.ts";
import { lookAt, recordings, verdictsOn } from "../test/support/recordings.ts";
import { median, report } from "./harness.ts";

function replay(folder) {
  const total = { calls: 0, needed: 0, missed: 0, byBytes: 0 };
  for (const looks of Object.values(recordings(folder))) {
    for (const [index, isNews] of verdictsOn(looks).entries()) {
      const { news, output } = looks[index];
      total.calls += isNews;
      total.needed += Boolean(news) || index === 0;
      total.missed += Boolean(news) && !isNews;
      total.byBytes += output !== looks[index - 1]?.output;
    }
  }
  return total;
}

/** Every line has an age that moves on every look. */
function comparingMs(megabytes) {
  const pods = (at) =>
    Array.from(
      { length: megabytes * 12_500 },
      (_, pod) =>
        `worker-58c7d4f6b-${pod.toString(36)}   1/1   Running   0`.padEnd(72) + `${pod % 50}m${10 + at}s\n`.padStart(8),
    ).join("");
  const filter = new NoiseFilter();
  const times = [0, 4, 8, 12, 16, 20, 24, 28].map((at) => {
    const look = lookAt({ at, output: pods(at) });
    const started = performance.now();
    if (filter.judge(look)) throw new Error("an age was taken for news");
    if (at === 0) filter.settle(look);
    return performance.now() - started;
  });
  return median(times.slice(1));
}

export function noise() {
  for (const [what, folder] of [
    ["ten recordings", "test/fixtures/watched"],
    ["eight later recordings", "test/fixtures/watched/more"],
  ]) {
    const { calls, needed, missed, byBytes } = replay(folder);
    const result = `${calls} model calls where ${needed} are needed, ${missed} changes missed; without the option, ${byBytes}`;
    report(`--ignore-noise on ${what}`, result, "1.1 x, none missed", calls <= 1.1 * needed && missed === 0);
  }
  const [one, four] = [comparingMs(1), comparingMs(4)];
  const result = `${one.toFixed(0)} ms; 4 MB takes ${(four / one).toFixed(1)} x that`;
  report("comparing 1 MB in which every line ticks", result, "100 ms, in proportion", one < 100 && four < 6 * one);
}
