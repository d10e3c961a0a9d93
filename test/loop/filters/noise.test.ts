import { expect, test } from "vitest";
import { DriftFilter } from "../../../src/loop/filters/drift/filter.ts";
import { advance, fakeShell, onFakeClock, SECOND } from "../../support/clock.ts";
import { recordings, verdictsOn } from "../../support/recordings.ts";
import { chat } from "../../support/session.ts";

const RECORDED = Object.entries({ ...recordings(), ...recordings("test/fixtures/watched/more") });

test.each(RECORDED)("in %s, the news is what was changed", (name, looks) => {
  const wrong = verdictsOn(looks).flatMap((isNews, at) => (at > 0 && isNews !== Boolean(looks[at].news) ? at : []));
  // There, a longer latency makes Content-Length, which is a count, grow by one.
  expect(wrong).toEqual(name === "curl-health" ? [12] : []);
});

/** --ignore-drift includes --ignore-noise, so until it has learned something, it must agree. */
function verdicts(seconds, outputs) {
  const looks = outputs.map((output, index) => ({ at: index * seconds, output }));
  const found = verdictsOn(looks);
  expect(verdictsOn(looks, new DriftFilter()), "--ignore-drift").toEqual(found);
  return found;
}

test.each([
  [10, "web   115s", "web   2m5s"],
  [30, "Up 45 seconds", "Up About a minute"],
  [30, "a few seconds ago", "a minute ago"],
  [30, "2 hours, 59 minutes ago", "3 hours ago"],
  [30, "Active: running since boot; 59min ago", "Active: running since boot; 1h 0min ago"],
  [30, "123 01:23 sleep", "123 01:53 sleep"],
  [30, "123    59:50 sleep", "123 01:00:20 sleep"],
  [30, "123 23:59:50 sleep", "123 1-00:00:20 sleep"],
  [60, "now 11:59 PM", "now 12:00 AM"],
  [30, "2026-12-31T23:59:50.123Z", "2027-01-01T00:00:20.456Z"],
  [30, "Date: Thu, 31 Dec 2026 23:59:50 GMT", "Date: Fri, 01 Jan 2027 00:00:20 GMT"],
  [30, '{"now":1798190000,"uptimeSeconds":5}', '{"now":1798190030,"uptimeSeconds":35}'],
  [30, "process_uptime_seconds 5.5", "process_uptime_seconds 35.6"],
  [30, "backup 5min left", "backup 4min left"],
  [30, "ok  \tshop/cart\t0.012s", "ok  \tshop/cart\t0.340s"],
  [30, "--- PASS: TestTotal (0.00s)", "--- PASS: TestTotal (0.02s)"],
  [30, "Time:        1.234 s", "Time:        0.9 s"],
  [30, "BUILD SUCCESSFUL in 12s", "BUILD SUCCESSFUL in 7s"],
  [30, "Time: 00:00.012", "Time: 00:00.009"],
  [30, "===== 2 passed in 9.99s =====", "==== 2 passed in 10.01s ====="],
  [30, "64 bytes: time=0.045 ms", "64 bytes: time=0.31 ms"],
  [30, '{"requestId": "a1b2c3"}', '{"requestId": "ffe901"}'],
  [30, "goroutine 17 [running]: f(0xc000012345)", "goroutine 6 [running]: f(0xc0000abcde)"],
  [30, "a\nb", "b\na"],
  [30, "web:\n  up\ndb:\n  down", "db:\n  down\nweb:\n  up"],
  [30, ";; Query time: 3 msec", ";; Query time: 9 msec"],
  [30, "(node:123) Warning", "(node:4567) Warning"],
  [30, "X-GitHub-Request-Id: C0A8:1F2B", "X-GitHub-Request-Id: D1B9:2A3C"],
  [30, "1 passed (2s)", "1 passed (1s)"],
  [30, "Name: web\nStatus: up\nName: db\nStatus: down", "Name: db\nStatus: down\nName: web\nStatus: up"],
  [30, "PASS: a\nPASS: b\nPASS: c\ndone", "PASS: c\nPASS: b\nPASS: a\ndone"],
  [30, "Passed:\na\nb\nFailed:\nc", "Passed:\nb\na\nFailed:\nc"],
  [30, "web:\n  up\nport: 1", "port: 1\nweb:\n  up"],
  [30, "web-6d5f7 5m", "web-6d5f7 6m"],
  [30, "nginx online 5m", "nginx online 6m"],
  [30, "12:00:00 ok, error rate 0.0%, 1 failed", "12:00:30 ok, error rate 0.0%, 1 failed"],
  [30, "12:00:00 last error: none", "12:00:30 last error: none"],
  [30, "ok: a\nchanged: b\nok: c\nchanged: d", "changed: d\nok: a\nok: c\nchanged: b"],
  [30, "ok: a\nok: b\nskip: x\nok: c", "ok: c\nok: b\nskip: x\nok: a"],
  [30, "a.py:1: x\nb.py:1: x\na.py:2: y\nb.py:2: y", "a.py:2: y\nb.py:1: x\na.py:1: x\nb.py:2: y"],
  [30, "waiting for 5 minutes", "waiting for 6 minutes"],
  [30, "12:00:00 4 passed, 0 failed", "12:00:30 4 passed, 0 failed"],
  [30, "build failed, checked at 12:00:00", "build failed, checked at 12:00:30"],
  [30, "✓ total 250ms", "✓ total 263ms"],
  [30, "  ✓ adds up (52 ms)", "  ✓ adds up (31 ms)"],
  [30, "  ✓ adds up 52ms", "  ✓ adds up 31ms"],
  [30, "  ✓ will retry (52 ms)", "  ✓ will retry (30 ms)"],
  [30, "--- PASS: TestUptime (1.52s)", "--- PASS: TestUptime (1.31s)"],
  [30, "PASSED\n  a\n  b\nFAILED\n  c", "FAILED\n  c\nPASSED\n  b\n  a"],
  [30, "  PID CMD\n    1 init\n22905 node\n  301 sh", "  PID CMD\n22905 node\n  301 sh\n    1 init"],
  [30, "| web |  9s |\n+-----+-----+", "| web  | 39s  |\n+------+------+"],
])("%is apart, %j then %j is noise", (seconds, ...outputs) => {
  expect(verdicts(seconds, outputs)).toEqual([true, false]);
});

test.each([
  [30, "timeout: 30s", "timeout: 60s"],
  [30, '"pollIntervalMs": 500', '"pollIntervalMs": 800'],
  [30, "--timeout 30s", "--timeout 60s"],
  [30, "debounce: 500ms", "debounce: 800ms"],
  [30, "cache: 1h", "cache: 2h"],
  [30, "Up 5 minutes", "Up 2 seconds"],
  [30, "Up 2 seconds", "Up 9 seconds"],
  [30, "Up 9.5s", "Up 0.2s"],
  [30, "web   5m", "web   7m"],
  [30, "web   5m", "web   4m"],
  [30, '"uptime_seconds": 500.5', '"uptime_seconds": 2.5'],
  [30, "at 10:00:00", "at 10:05:00"],
  [30, "2026-12-25T10:00:00Z", "2026-12-26T10:00:30Z"],
  [30, "2026-12-25T10:00:00Z ERROR no space", "2026-12-25T10:00:30Z ERROR no space"],
  [30, "expires 2027-01-14", "expires 2027-01-15"],
  [30, "passed in 0.20s", "passed in 2.50s"],
  [30, '"latency_ms": 20', '"latency_ms": 5000'],
  [30, "3 errors", "33 errors"],
  [30, "version 2.4.1", "version 2.4.2"],
  [30, "web   10.5Mi   250m", "web   10.5Mi   900m"],
  [30, "id: 402143c9-3b2c-456c-9403-8052a486b2e6", "id: aae473e7-dea6-4de4-97fb-72da95ad3a2b"],
  [30, "failed: 0x80070001", "failed: 0x800f080d"],
  [30, "owner 0x52908400098527886e0f7030069857d2e4169ee7", "owner 0x8617e340b3d01fa5f11f306f4090fd50e238070d"],
  [30, "listening on 10.0.0.1:80", "listening on 10.0.0.1:81"],
  [30, "[=====     ]", "[========  ]"],
  [30, "a:\n  b: 1", "a:\nb: 1"],
  [30, "a\na", "a"],
  [30, "cert expires in 30 days", "cert expires in 2 days"],
  [30, "expires in 3600s", "expires in 5s"],
  [30, "Time remaining: 50s", "Time remaining: 1s"],
  [30, "downtime: 5m", "downtime: 45m"],
  [30, "keepalive_time 60s;", "keepalive_time 75s;"],
  [30, "timeout      500ms", "timeout      900ms"],
  [30, "timeout is 0.5s", "timeout is 2.5s"],
  [30, "web   online   2.5h", "web   online   0.1s"],
  [30, "node   300.5m", "node   990.5m"],
  [30, "RAID array: clean", "RAID array: FAILED"],
  [30, "merge_request_id: 1234", "merge_request_id: 1299"],
  [30, "web:\n  state: up\ndb:\n  state: down", "web:\n  state: down\ndb:\n  state: up"],
  [30, "Running:\n  job1\nFailed:", "Running:\nFailed:\n  job1"],
  [30, "ERROR 12:00:00 db down", "ERROR 12:00:30 db down"],
  [30, 'time="2026-05-01T12:00:00Z" level=error', 'time="2026-05-01T12:00:30Z" level=error'],
  [
    30,
    "- name: a\n  role: primary\n- name: b\n  role: replica",
    "- name: a\n  role: replica\n- name: b\n  role: primary",
  ],
  [30, "Name: web\nStatus: up\nName: db\nStatus: down", "Name: web\nStatus: down\nName: db\nStatus: up"],
  [30, "## Todo\n\n- ship\n\n## Done\n\n- plan", "## Todo\n\n- plan\n\n## Done\n\n- ship"],
  [30, "[prod]\ndebug\n[dev]", "[prod]\n[dev]\ndebug"],
  [30, "## Todo\n\n- ship\n## Done", "## Todo\n\n## Done\n- ship"],
  [30, "Passed:\na\nFailed:\nb", "Passed:\nb\nFailed:\na"],
  [30, "debounce 250ms", "debounce 750ms"],
  [30, "read timeout (120ms)", "read timeout (130ms)"],
  [30, "uptime (512s)", "uptime (3s)"],
  [30, "  ✓ adds up (52 ms)", "  ✓ adds up (4031 ms)"],
  [30, "PASSED\n  a\n  b\nFAILED\n  c", "PASSED\n  a\nFAILED\n  b\n  c"],
  [30, "PASSED\n\n\ta\nFAILED", "PASSED\n\nFAILED\n\ta"],
  [30, "suite\n  green\n    1) a\n  red", "suite\n  green\n  red\n    1) a"],
  [30, "keep logs 7 days", "keep logs 8 days"],
  [30, "123456d", "123457d"],
  [30, "Dec 25 12:00:00 app: Error: no database", "Dec 25 12:00:30 app: Error: no database"],
  [30, "[12:00:00] Failed password", "[12:00:30] Failed password"],
  [30, "E1225 12:00:00 no leader", "E1225 12:00:30 no leader"],
  [30, '[25/Dec/2026:12:00:00] "GET / HTTP/1.1" 500 7', '[25/Dec/2026:12:00:30] "GET / HTTP/1.1" 500 7'],
  [30, "|━━━━      |", "|━━━━━━━━  |"],
  [4, "10:00:00 ping\n10:00:04 ping", "10:00:04 ping\n10:00:08 ping"],
])("%is apart, %j then %j is news", (seconds, ...outputs) => {
  expect(verdicts(seconds, outputs)).toEqual([true, true]);
});

test.each([
  ["a value that had stood still", ["wait 30s", "wait 30s", "wait 60s"]],
  ["an id that had stood still", ["request_id=abc1", "request_id=abc1", "request_id=abc2"]],
  ["an id that then stands still", ["request_id=abc1", "request_id=abc2", "request_id=abc2"]],
  ["a time that catches up with the clock", ["seen 10:00:00", "seen 10:00:00", "seen 10:01:00"]],
  ["a duration that creeps up", ["took 0.5s", "took 2.0s", "took 6.0s"]],
])("%s is news when it moves", (_, outputs) => {
  expect(verdicts(30, outputs)).toEqual([true, false, true]);
});

test("an exit status is news", () => {
  expect(verdictsOn([0, 1].map((exitCode) => ({ at: exitCode, output: "", exitCode })))).toEqual([true, true]);
});

async function watching(line, output) {
  const t = await onFakeClock();
  fakeShell(t, () => ({ output: output(Math.round(performance.now() / SECOND)) }));
  await t.run(`/loop --bg 10s --count 8 ${line}`);
  await advance(100 * SECOND);
  return t;
}

test("the diff shows real text, and only what was news", async () => {
  const t = await watching(
    "--changes --ignore-noise /run pods",
    (at) => `db ${at}s\nweb ${at < 50 ? "up" : "down"} ${at}s\n`,
  );
  expect(t.texts("message")).toEqual(["@@ line 1 @@\n db 50s\n-web up 0s\n+web down 50s\n"]);
  expect(t.notices()).toBe("");
});

test("a condition on a clock still ends a loop that ignores it, with a last run", async () => {
  const t = await watching("--changes --ignore-noise --until 30s /run pods", (at) => `db ${at}s\n`);
  expect([t.of("loop_end")[0].reason, t.texts("message")]).toEqual(["condition", ["@@ line 1 @@\n-db 0s\n+db 30s\n"]]);
});

test.each([
  [(at) => `same\nweb ${at}s`, '"web 30s"', "--ignore-noise"],
  [(at) => `web ${at}s\nload ${at}`, '"load 30"', "--ignore-drift"],
  [(at) => `  % Total    % Received\r\n100 ${at}`, '"100 30"', "curl -s"],
])("after three changes in a row, one hint names the option that would ignore them", async (output, line, remedy) => {
  const t = await watching("--watch pods /status", output);
  expect(t.texts("notice")).toEqual([expect.stringMatching(`${line}.* try ${remedy}`)]);
});

test("under --ignore-noise, the hint names --ignore-drift, and under that there is none", async () => {
  const hinted = await watching("--watch pods --ignore-noise /status", (at) => `load ${at}`);
  expect(hinted.notices()).toMatch(/try --ignore-drift/);
  const drifting = await watching("--watch pods --ignore-drift /status", (at) => `${at}s ${"ab".repeat(at)}z`);
  expect(drifting.notices()).not.toMatch(/hint/);
});

test.each([
  ["of other lines", ["a=1\nb=1\nc=1", "a=2\nb=1\nc=1", "a=2\nb=2\nc=1", "a=2\nb=2\nc=2"]],
  ["of words", ["queued", "building", "testing", "failed"]],
  ["of a number that had stood still", ["v 1", "v 1", "v 2", "v 3", "v 4"]],
])("three real edits %s get no hint", async (_, outputs) => {
  const t = await watching("--watch pods /status", (at) => outputs[at / 10] ?? outputs.at(-1));
  expect({ runs: t.of("iteration_start").length, notices: t.notices() }).toEqual({ runs: 4, notices: "" });
});

test("a number that starts to move later gets its hint once it has kept moving", async () => {
  const t = await watching("--watch pods /status", (at) => `load ${Math.max(10, at)}`);
  expect(t.texts("notice")).toEqual([expect.stringMatching(/"load 70".* --ignore-drift/)]);
});

test("changes with quiet ticks between get no hint", async () => {
  const t = await watching("--watch pods /status", (at) => `${Math.floor(at / 20)}`);
  expect(t.notices()).toBe("");
});

test("a change past what is compared line by line is news", () => {
  const filler = `${"x".repeat(1 << 20)}\n`.repeat(9);
  expect(verdicts(30, [`${filler}up`, `${filler}down`])).toEqual([true, true]);
});

test("a second series of changes gets no second hint", async () => {
  const t = await watching("--watch pods /status", (at) => `load ${at === 40 ? 30 : at}`);
  expect(t.texts("notice")).toHaveLength(1);
});

test("no hint blames the output where only the exit status changes", async () => {
  const t = await onFakeClock();
  let looks = 0;
  fakeShell(t, () => ({ output: "same", exitCode: looks++ % 2 }));
  await t.run("/loop --bg 10s --count 8 --watch pods /status");
  await advance(100 * SECOND);
  expect([t.of("iteration_start").length, t.notices()]).toEqual([8, ""]);
});

const newsAt = (seconds, outputs) => verdicts(seconds, outputs).flatMap((isNews, at) => (isNews && at > 0 ? at : []));

test.each([
  [30, "latency_ms: 20", "latency_ms: 990"],
  [30, "replica lag 0.5s", "replica lag 4.9s"],
  [4, "replica lag 0.5s", "replica lag 4.5s"],
  [30, "backup took 340s", "backup took 0.01s"],
  [30, '"lockTimeMs": 500', '"lockTimeMs": 4000'],
  [30, "  ✓ adds up (52 ms)", "  ✓ adds up (431 ms)"],
])("%is apart, %j that has stood still is news as %j", (seconds, still, changed) => {
  expect(newsAt(seconds, [still, still, still, changed])).toEqual([3]);
  expect(newsAt(seconds, [still, still, changed])).toEqual([]);
});

test.each([
  [30, "passed in 0.02s", "passed in 0.04s"],
  [30, "  ✓ adds up (1 ms)", "  ✓ adds up (9 ms)"],
  [0.25, "Up 5 seconds", "Up 6 seconds"],
])("%ds apart, %j that has stood still is noise as %j", (seconds, still, changed) => {
  expect(newsAt(seconds, [still, still, still, still, changed])).toEqual([]);
});

test("an age in minutes that has stood still is noise after a long sleep", () => {
  const looks = [0, 5, 10, 15, 3600].map((at) => ({ at, output: `Up ${5 + Math.floor(at / 60)} minutes` }));
  expect(verdictsOn(looks).lastIndexOf(true)).toBe(0);
});

test("a time stands still beside a clock, and in a line that moves", () => {
  const lines = (at) => [
    `10:00:${10 + 10 * at} db latency_ms: ${at < 4 ? 20 : 990}`,
    `web latency_ms: ${20 + 30 * at}`,
  ];
  const outputs = [0, 1, 2, 3, 4].map((at) => (at % 2 ? lines(at).reverse() : lines(at)).join("\n"));
  expect(newsAt(10, outputs)).toEqual([4]);
});

test("a timing is news when it comes to stand still elsewhere than it was last told", () => {
  const looks = [20, 45, 31, 990, 990, 990, 990, 990].map((ms, at) => ({ at: 30 * at, output: `latency_ms: ${ms}` }));
  for (const filter of [undefined, new DriftFilter()])
    expect(verdictsOn(looks, filter).filter(Boolean)).toHaveLength(2);
});

test("under --state, a time stands still from one start to the next", async () => {
  const t = await chat([], { stateDir: "state" });
  for (const ms of [20, 20, 20, 990]) {
    t.write("site", `latency_ms: ${ms}\n`);
    await t.run("/loop 1s --count 1 --watch 'cat site' --ignore-noise");
  }
  expect(t.texts("message")).toEqual([expect.stringContaining("+latency_ms: 990")]);
});
