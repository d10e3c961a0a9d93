import { expect, test } from "vitest";
import { Kinds } from "../../../src/loop/filters/kinds/kinds.ts";
import { EntryGrouper } from "../../../src/loop/follow/entries.ts";
import { NewsLine } from "../../../src/loop/wording/news-line.ts";
import { hasBadLevel, isErrorLine } from "../../../src/system/text/severity.ts";
import { verdictsOn } from "../../support/recordings.ts";

test.each([
  "10:00:00 SEVERE no disk",
  "10:00:00 ERR no disk",
  "2026/12/25 10:00:00 [crit] 7#7: no disk",
  "time=10:00:00 level=error msg=disk",
  "2026-12-25 10:00:00 fatal no disk",
  "E1225 10:00:00 no disk",
  '{"level":50,"at":"10:00:00"}',
  '[10:00:00] "GET /a HTTP/1.1" 502 12',
])("every part takes %j for an error", (line) => {
  const later = line.replace("10:00:00", "10:00:30");
  const entries = [];
  const grouper = new EntryGrouper((lines) => entries.push(lines));
  for (const text of [line, "KeyError: 'id'"]) grouper.push(text);
  grouper.close();
  const output = `${"a\n".repeat(200)}${line}\n${"b\n".repeat(200)}`;
  expect({
    isNewsAgain: verdictsOn([line, later].map((output, at) => ({ at: 30 * at, output })))[1],
    isErrorKind: new Kinds().observe(line, 0).kind.isError,
    takesItsTrace: entries.length === 1,
    leadsSummary: new NewsLine().excerptOf(output, 100).startsWith(`…${line}`),
  }).toEqual({ isNewsAgain: true, isErrorKind: true, takesItsTrace: true, leadsSummary: true });
});

test.each([
  ["10:00 WARN slow query", false, true],
  ["10:00:00 [warn] slow query", false, true],
  ["W1225 10:00:00 slow query", false, true],
  ["main.c:3: error: expected ';'", true, false],
  ["java.io.IOException: closed", true, false],
  ["Failed to start web.service", true, false],
  ["ERROR: null value in column id", true, true],
  ["FATAL: 0 workers left", true, true],
  ["error: nonexistent host", true, false],
  ["lastError=null retries=0", false, false],
  ["error: 0x80070005", true, false],
  ['{"lastError":null,"ERROR": 0}', false, false],
  ["10:00:00 errors 0, warnings 0, last error: none", false, false],
])("%j is an error: %s, and has a bad level: %s", (line, ...expected) => {
  expect([isErrorLine(line), hasBadLevel(line)]).toEqual(expected);
});
