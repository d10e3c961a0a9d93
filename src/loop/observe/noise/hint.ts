import type { NoiseHint } from "../../../events/facts.js";
import { oneLine } from "../../../system/text/plain-text.js";
import { type Look, NoiseFilter } from "./filter.js";

const CURL_METER = /% Total +% Received/;

/** For two looks of a command that changes on every tick: what changes, and what would quiet it. */
export function noiseHintFor(earlier: Look, later: Look): NoiseHint | undefined {
  const before = earlier.snapshot;
  const now = later.snapshot;
  if (before.hash === now.hash) return undefined;
  const filter = new NoiseFilter();
  filter.settle(earlier);
  const news = filter.judge(later);
  const oldLines = new Set(before.masked);
  const quietPlaces = new Set(news?.pairing?.partners);
  const at = now.masked.findIndex((line, index) => !oldLines.has(line) && !quietPlaces.has(index));
  const line = oneLine(now.lines[Math.max(0, at)] ?? "", 80);
  if (CURL_METER.test(now.excerpt)) return { line, remedy: "curl -s" };
  return { line, remedy: news ? "--ignore" : "--ignore-noise" };
}
