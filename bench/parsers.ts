import { PARSERS } from "../test/support/parsers.ts";
import { report } from "./harness.ts";

const SMALL = 20_000;

function timeOf(parse, unit, size) {
  const text = unit.repeat(size / unit.length);
  const started = performance.now();
  parse(text);
  return performance.now() - started;
}

/** Repeating one or two meaningful pieces is what makes a pattern backtrack. Four times the text then takes sixteen. */
export function parsers() {
  let worst = { growth: 0, what: "" };
  for (const [name, { pieces, parse }] of Object.entries(PARSERS)) {
    const units = pieces.flatMap((one, at) => pieces.slice(at).map((other) => one + other));
    const slowest = units.map((unit) => ({ unit, ms: timeOf(parse, unit, SMALL) })).sort((a, b) => b.ms - a.ms);
    for (const { unit } of slowest.slice(0, 4)) {
      const best = (size) => Math.min(...[1, 2, 3].map(() => timeOf(parse, unit, size)));
      const [small, large] = [best(SMALL), best(4 * SMALL)];
      // Shorter times are mostly chance.
      if (large > 5 && large / small > worst.growth) worst = { growth: large / small, what: name };
      if (process.env.VERBOSE) console.error(name, JSON.stringify(unit), small.toFixed(0), large.toFixed(0));
    }
  }
  report(
    "parsers, on 4 x their worst text",
    `at most ${worst.growth.toFixed(1)} x the time (${worst.what})`,
    "in proportion",
    worst.growth < 8,
  );
}
