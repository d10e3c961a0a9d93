import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { NoiseFilter } from "../../src/loop/filters/noise/filter.ts";
import { ShellDiagnostics } from "../../src/loop/output/diagnostics/shell-diagnostics.ts";
import { Scanner } from "../../src/loop/output/scan.ts";
import { Masker } from "../../src/system/masking/masker.ts";

/** Looks at real programs, by name. Each has `at` (seconds), `output`, `exitCode`, and `news` if something was changed. */
export const recordings = (folder = "test/fixtures/watched") =>
  Object.fromEntries(
    readdirSync(folder)
      .filter((name) => name.endsWith(".jsonl"))
      .map((name) => [
        name.replace(".jsonl", ""),
        readFileSync(join(folder, name), "utf8")
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line)),
      ]),
  );

export const NOWHERE = { cwd: "/nowhere", env: {} };
export const newScanner = (patterns = { ignore: [] }) =>
  new Scanner("recorded", patterns, new ShellDiagnostics("recorded", NOWHERE), new Masker({}));

export function lookAt({ at, output, exitCode = 0, took = 0 }) {
  const scanner = newScanner();
  scanner.push(output);
  return { output: scanner.finish(exitCode), from: at * 1000, to: (at + took) * 1000 };
}

/** For each look, whether --ignore-noise, or another filter, would act on it. */
export function verdictsOn(looks, filter = new NoiseFilter()) {
  return looks.map(lookAt).map((look, index) => {
    const isNews = Boolean(filter.compare(look)) || index === 0;
    if (isNews) filter.setBaseline(look);
    return isNews;
  });
}

/** The calls that `verdicts` make, those that are needed, and the looks whose news came too late or never. */
export function scoreOf(looks, verdicts) {
  const isTold = (at, late = 0) => verdicts.slice(at, at + late + 1).includes(true);
  return {
    calls: verdicts.filter(Boolean).length,
    needed: 1 + looks.filter(({ news }) => news).length,
    missed: looks.flatMap(({ news, late }, at) => (news && !isTold(at, late) ? at : [])),
  };
}
