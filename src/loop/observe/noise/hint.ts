import type { NoiseHint } from "../../../events/facts.js";
import { oneLine } from "../../../system/text/plain-text.js";
import { type Look, NoiseFilter } from "./filter.js";

const CURL_METER = /% Total +% Received/;

/** For two looks of a command that changes on every tick: what changes, and what would quiet it. */
export function noiseHintFor(earlier: Look, later: Look): NoiseHint | undefined {
  const [before, now] = [earlier.snapshot, later.snapshot];
  if (before.hash === now.hash) return undefined;
  const filter = new NoiseFilter();
  filter.settle(earlier);
  const news = filter.judge(later);
  const [known, quiet] = [new Set(before.masked), new Set(news?.pairing.partners)];
  const at = now.masked.findIndex((line, index) => !known.has(line) && !quiet.has(index));
  const remedy = CURL_METER.test(now.excerpt) ? "curl -s" : news ? "--ignore" : "--ignore-noise";
  return { line: oneLine(now.lines[Math.max(0, at)] ?? "", 80), remedy };
}
