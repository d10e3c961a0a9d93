import { DriftFilter } from "../src/loop/filters/drift/filter.ts";
import { NoiseFilter } from "../src/loop/filters/noise/filter.ts";
import { lookAt, recordings, scoreOf, verdictsOn } from "../test/support/recordings.ts";
import { median, report } from "./harness.ts";

function replay(folder, Filter) {
  const total = { calls: 0, needed: 0, missed: 0, byBytes: 0 };
  for (const looks of Object.values(recordings(`test/fixtures/${folder}`))) {
    const { calls, needed, missed } = scoreOf(looks, verdictsOn(looks, new Filter()));
    total.calls += calls;
    total.needed += needed;
    total.missed += missed.length;
    total.byBytes += looks.filter(({ output }, at) => output !== looks[at - 1]?.output).length;
  }
  return total;
}

const describe = ({ calls, needed, missed }) =>
  `${calls} model calls where ${needed} are needed, ${missed} changes missed`;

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
    if (filter.compare(look)) throw new Error("an age was taken for news");
    if (at === 0) filter.setBaseline(look);
    return performance.now() - started;
  });
  return median(times.slice(1));
}

export function noise() {
  for (const [what, folder] of [
    ["ten recordings", "watched"],
    ["eight that its rules were not written on", "watched/more"],
  ]) {
    const score = replay(folder, NoiseFilter);
    const result = `${describe(score)}; without the option, ${score.byBytes}`;
    const isMet = score.calls <= 1.1 * score.needed && score.missed === 0;
    report(`--ignore-noise on ${what}`, result, "1.1 x, none missed", isMet);
  }
  const [one, four] = [comparingMs(1), comparingMs(4)];
  const result = `${one.toFixed(0)} ms; 4 MB takes ${(four / one).toFixed(1)} x that`;
  report(
    "comparing 1 MB in which every line has a clock",
    result,
    "100 ms, in proportion",
    one < 100 && four < 6 * one,
  );
}

const wander = (row, look) => 1000 + ((row * 31 + look * look * 17 + look * 5) % 97);
/** Outputs in which every number moves on every look. */
const MOVING = {
  "a table": (row, look) =>
    `worker-${row}   Running   ${wander(row, look)}Mi   ${50_000 + look * 61}   ${look + 3}.${row % 90}\n`,
  "a metrics page": (row, look) =>
    `http_requests_total{route="/r${row >> 3}",code="${200 + (row % 8)}"} ${9000 + look * 61}\n`,
  JSON: (row, look) => `${row ? "," : "["}{"queue":"q${row}","ready":${wander(row, look)},"acked":${9000 + look * 61}}`,
};

function driftingMs(megabytes, rowOf) {
  const rows = Math.floor((megabytes * 2 ** 20) / rowOf(9999, 9).length);
  const filter = new DriftFilter();
  const times = Array.from({ length: 15 }, (_, at) => {
    const text = Array.from({ length: rows }, (_, row) => rowOf(row, at)).join("");
    const look = lookAt({ at: at * 4, output: text.startsWith("[") ? `${text}]` : text });
    const started = performance.now();
    if (filter.compare(look) || at === 0) filter.setBaseline(look);
    return performance.now() - started;
  });
  return median(times);
}

export function drift() {
  for (const [what, folder, most] of [
    ["ten recordings of moving numbers", "moving", 2],
    ["five harder ones, such as top", "moving/more"],
    ["five whole status pages", "services"],
    ["the ten recordings of --ignore-noise", "watched", 1.25],
  ]) {
    const score = replay(folder, DriftFilter);
    const result = `${describe(score)}; with --ignore-noise, ${replay(folder, NoiseFilter).calls}`;
    const isMet = score.calls <= (most ?? Infinity) * score.needed && score.missed === 0;
    report(`--ignore-drift on ${what}`, result, `${most ? `${most} x, ` : ""}none missed`, isMet);
  }
  for (const [what, rowOf] of Object.entries(MOVING)) {
    const [one, three] = [driftingMs(1, rowOf), driftingMs(3, rowOf)];
    const result = `${one.toFixed(0)} ms; 3 MB takes ${(three / one).toFixed(1)} x that`;
    report(
      `comparing 1 MB of moving numbers, as ${what}`,
      result,
      "250 ms, in proportion",
      one < 250 && three < 4.5 * one,
    );
  }
}
