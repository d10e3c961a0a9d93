import { expect, test, vi } from "vitest";
import { kindOf } from "../../../src/loop/filters/kinds/kind-of.ts";
import { Kinds } from "../../../src/loop/filters/kinds/kinds.ts";
import { EntryGrouper } from "../../../src/loop/follow/entries.ts";
import { areIgnored } from "../../../src/loop/follow/ignore.ts";
import { advance, HOUR, MINUTE, SECOND, standingStill } from "../../support/clock.ts";
import { batchOf, following } from "../../support/follow.ts";
import { refuse, reply } from "../../support/server.ts";
import { chat, isAlive } from "../../support/session.ts";

const numbered = (count) => Array.from({ length: count }, (_, at) => `line ${at + 1}`).join("\n");

test("lines come after a lull, never more often than the interval, and silence starts no tick", async () => {
  const t = await following("10s");
  await advance(MINUTE);
  await t.print("a\n", 50);
  await t.print("b\n");
  await t.print("c\n");
  await t.print("no newline", 5 * SECOND);
  expect(t.shown()).toEqual(["a\nb\n"]);
  await t.print("\nd\n", MINUTE);
  expect([t.shown(), t.of("iteration_end").length]).toEqual([["a\nb\n", "c\nno newline\nd\n"], 2]);
});

test("a stream that never pauses is still handed over, with its traces whole", async () => {
  const t = await following("1ms");
  for (const line of ["a", "b", "ERROR c", "  at d", "  at e", "f", "g"]) await t.print(`${line}\n`, 90);
  expect(t.shown()).toEqual(["a\nb\n"]);
  for (let count = 0; count < 12; count++) await t.print("  indented\n", 90);
  expect([t.shown()[1], t.shown().at(-1)]).toEqual([
    "ERROR c\n  at d\n  at e\nf\n",
    expect.stringContaining("indented"),
  ]);
});

test.each([{}, { contextWindow: 2000 }])(
  "with %j, the model gets every line once, in order, through failures",
  async (options) => {
    const t = await chat([reply("ok"), refuse(400, {}), reply("ok")], options);
    expect(await t.run("/loop 1ms --follow 'seq -f \"line %g\" 9000' what happened?")).toMatchObject({
      status: "done",
    });
    expect(t.server.requests.toSpliced(1, 1).map(batchOf).join("\n")).toBe(numbered(9000));
    expect([t.summary(), t.notices()]).toEqual([
      expect.stringContaining("exited with status 0"),
      expect.not.stringContaining("cut"),
    ]);
  },
);

test("a line longer than a prompt arrives in pieces", async () => {
  const t = await chat();
  t.write("log", `${"é".repeat(50_000)}\n`);
  await t.run("/loop 1ms --follow 'cat log' what happened?");
  expect(t.server.requests.map(batchOf).join("")).toBe("é".repeat(50_000));
});

test("a pause loses nothing", async () => {
  const t = await following("1s");
  await t.run("/loop pause");
  await t.print("while paused\n", MINUTE);
  await t.run("/loop resume");
  await advance(SECOND);
  expect(t.shown()).toEqual(["while paused\n"]);
});

test.each([
  ["--until 'listening on$'", "condition"],
  ["--until listening --fail-on 'ing on'", "fail_on"],
  ["--until 'listening on$' --ignore-noise", "condition"],
])("%s ends the loop without waiting out the interval, after the last lines", async (options, reason) => {
  const t = await following(`1h ${options}`);
  await t.print("starting\n");
  await t.print("listening on\n  port 80\n");
  expect([t.shown().at(-1), t.of("loop_end")[0].reason]).toEqual(["listening on\n  port 80\n", reason]);
});

test("a condition sees the whole of a line that a lull split, and sees ignored lines", async () => {
  const t = await following("1s --until '^listening on$' --ignore '.*on$'");
  await t.print("listen");
  await t.print("ing on\n");
  expect([t.shown(), t.of("loop_end")[0].reason]).toEqual([["listen\n"], "condition"]);
});

test("a familiar line is handed over if it meets the condition", async () => {
  const t = await following("1s --ignore-noise --until '3 of 3'");
  for (const ready of [1, 2, 3]) await t.print(`${ready} of 3 ready\n`);
  expect(t.shown()).toEqual(["1 of 3 ready\n", "3 of 3 ready\n"]);
});

test("a condition waits for all the lines before it, but not for a model that keeps failing", async () => {
  const line = "/loop 1h --follow 'seq -f \"line %g\" 9000; sleep 60' --until 9000 what happened?";
  const t = await chat();
  await t.run(line);
  expect(t.server.requests.map(batchOf).join("\n")).toBe(numbered(9000));
  const once = await chat([reply("ok"), refuse(400, {}), reply("ok")]);
  await once.run(line);
  expect(once.server.requests.toSpliced(1, 1).map(batchOf).join("\n")).toBe(numbered(9000));
  const down = await chat([refuse(400, {})]);
  expect(await down.run(line)).toMatchObject({ status: "done" });
  expect(down.summary()).toContain("9,000 line(s) were not judged");
});

test("the last batches keep to the minimum interval", async () => {
  const t = await following("1h --until end what happened?", { options: { minIntervalMs: 10 * SECOND } });
  await t.print(`${numbered(5000)}\nend\n`, 120);
  await standingStill(t.seen("iteration_end"));
  await advance(11 * SECOND);
  expect(t.starts).toEqual([100, 10_100]);
});

test("at its time limit, a loop takes the lines that were waiting, and a silent one ends too", async () => {
  const t = await following("1h --for 1m");
  for (const line of ["a\n", "b\n"]) await t.print(line, 40 * SECOND);
  expect([t.shown(), t.of("loop_end")[0].reason]).toEqual([["a\n", "b\n"], "time"]);
  await t.run("/loop --bg --follow log");
  vi.setSystemTime(Date.now() + 8 * HOUR);
  await advance(SECOND);
  expect(t.of("loop_end")[1]).toMatchObject({ reason: "time", outcome: { status: "done" } });
});

test("the command and its children end with the loop", async () => {
  const t = await chat();
  await t.run("/loop 1s --count 1 --follow 'sleep 60 & echo $!; wait'");
  await expect.poll(() => isAlive(t.texts("output")[0])).toBe(false);
});

test.each([
  ["--follow no-such-found --until found what?", "not found"],
  ["--follow 'tail -F a & tail -F b &' what?", "& wait"],
  [`--follow 'printf ${"a".repeat(60)}!; sleep 60' --until '^(a+)+$' what?`, "took too long"],
])("%s ends in an error, and calls no model", async (args, words) => {
  const t = await chat();
  expect(await t.run(`/loop 1s ${args}`)).toMatchObject({ status: "failed", error: expect.stringContaining(words) });
  expect(t.server.requests).toEqual([]);
});

test("past the bound, familiar lines go first, and the user and the model are told how many", async () => {
  const t = await following("1h what happened?");
  await t.run("/loop pause");
  const filler = `INFO ${"x".repeat(1019)}\n`.repeat(6000);
  for (const text of ["ERROR disk 1\n", filler, "ERROR disk 2\n", filler, filler, "ERROR disk 3\n"])
    await t.print(text);
  await t.run("/loop resume");
  await standingStill(t.seen("iteration_end"));
  const [, dropped] = /(\d+) lines were dropped/.exec(t.server.lastPrompt());
  expect(t.server.lastPrompt()).toContain("ERROR disk 1");
  await t.run("/loop stop");
  const counts = `${t.notices()} ${t.summary()}`
    .match(/[\d,]+(?= line)/g)
    .map((count) => Number(count.replace(",", "")));
  expect([counts[0], counts[0] + counts[1] + batchOf(t.server.requests[0]).split("\n").length]).toEqual([
    Number(dropped),
    18_003,
  ]);
});

test("a rare line is kept through a flood", async () => {
  const t = await following("1s");
  await t.run("/loop pause");
  const filler = `INFO ${"x".repeat(1019)}\n`.repeat(17_000);
  for (const text of ["ERROR disk 1\nERROR disk 2\n", filler]) await t.print(text);
  await t.run("/loop resume");
  await advance(SECOND);
  expect(t.shown()[0]).toMatch(/^ERROR disk 1\nERROR disk 2\n/);
});

test("repeats start no tick; their counts go with the next batch, once, and show in the status", async () => {
  const t = await following("1s --ignore-noise what happened?");
  for (const [index, text] of [
    "GET /a 200 5ms\n",
    "GET /b 200 7ms\n".repeat(8),
    "GET /c 500 9ms\n",
    "bye\n",
  ].entries()) {
    await t.print(text, 2 * SECOND);
    await standingStill(t.seen("iteration_end", index || 1));
  }
  expect(t.server.requests.map(batchOf)).toEqual(["GET /a 200 5ms", "GET /c 500 9ms", "bye"]);
  expect(t.server.requests.map(({ messages }) => messages[1].content.includes("8 x GET /a"))).toEqual([
    false,
    true,
    false,
  ]);
  expect((await t.run("/loop status 1")).text).toMatch(/8 repeat.*\n +8 × GET \/a 200/);
});

test.each([
  [
    "Python",
    (name) =>
      `10:00 ERROR failed\nTraceback (most recent call last):\n  File "/a.py", line 3, in pay\n    charge()\n${name}: no\n`,
  ],
  [
    "Java",
    (name) =>
      `10:00 ERROR failed\njava.lang.IllegalStateException: no\n\tat a.B.c(B.java:3)\nCaused by: a.${name}\n\t... 3 more\n`,
  ],
  ["Node", (name) => `web-1  | Error: no\nweb-1  |     at pay (/a.js:3:1) {\nweb-1  |   code: '${name}'\nweb-1  | }\n`],
])("a %s trace is one entry, new if any part of it is", async (_, trace) => {
  const t = await following("1s --ignore-noise");
  await t.print("INFO ok\n");
  for (const name of ["KeyError", "KeyError", "OSError"]) await t.print(`INFO ok\n${trace(name)}INFO ok\n`);
  expect(t.shown().slice(1)).toEqual([trace("KeyError"), trace("OSError")]);
});

test.each([
  ["Dec 31 23:59:59 sshd[12]: from 10.0.0.1 port 22", "Jan  1 00:00:01 sshd[3456]: from 2001:db8::1 port 50022", true],
  ["read /etc/hosts in 5 ms (3 KB)", "read /var/log/app.log in 1.5s (900 B)", true],
  ["job 402143c9-3b2c-456c done for a@example.com", "job aae473e7-dea6-4de4 done for b@example.org", true],
  ['{"level":30,"time":1,"url":"/a","msg":"ok"}', '{"level":30,"time":22,"url":"/b/c","msg":"ok"}', true],
  ['"GET /a HTTP/1.1" 200 404', '"GET /b HTTP/1.1" 200 512', true],
  ['"GET /a HTTP/1.1" 200 12', '"GET /a HTTP/1.1" 500 12', false],
  ['{"level":30,"msg":"ok"}', '{"level":50,"msg":"ok"}', false],
  ['{"statusCode":200}', '{"statusCode":503}', false],
  ["[GIN] 10:00 | 200 | 3ms", "[GIN] 10:00 | 500 | 3ms", false],
  ["worker exited with code 0", "worker exited with code 137", false],
  ["127.0.0.1:5001 [200]: GET /index.php", "127.0.0.1:5001 [500]: GET /index.php", false],
  ["0/0/1/2/3 200 275 - GET /a", "0/0/1/2/3 503 275 - GET /a", false],
  ['"GET http://a/ HTTP/1.1" from 10.0.0.1:1 - 200 7B', '"GET http://a/ HTTP/1.1" from 10.0.0.1:1 - 500 7B', false],
  ['0.001 200 200 34 "GET http://a/ HTTP/1.1"', '0.001 502 502 34 "GET http://a/ HTTP/1.1"', false],
  ["TCP_MISS/200 9 GET http://a/", "TCP_MISS/503 9 GET http://a/", false],
  ["upstream replied 200", "upstream replied 503", false],
  ["http://x/a -> 200", "http://x/a -> 500", false],
  ["fetched 137 rows from http://x/a", "fetched 251 rows from http://x/a", true],
  ["[401] Downloading https://x/a (500 kB)", "[402] Downloading https://x/b (204 kB)", true],
  ["Total: 900 Error: 12 OK", "Total: 900 Error: 13 OK", true],
  ["431 GET /x", "451 GET /x", false],
  ['{"PRIORITY":"6"}', '{"PRIORITY":"3"}', false],
  ["<6>sync", "<3>sync", false],
  ["10:00 I1225 10:00:00 sync", "10:00 E1225 10:00:00 sync", false],
  ["app1.info: sync", "app1.error: sync", false],
  ["make: *** Error 1", "make: *** Error 137", false],
  ["STATUS=200", "STATUS=500", false],
  ["worker exited (0)", "worker exited (137)", false],
  ["job-12:ok", "job-13:failed", false],
  ["exit status 1.", "exit status 2.", false],
  ["10:00:00:INFO:root:sync", "10:00:00:ERROR:root:sync", false],
  ["I1225 10:00:00 sync", "E1225 10:00:00 sync", false],
  ["aws.s3.TimeoutException: no", "aws.s3.AccessException: no", false],
  ["s3_upload_succeeded id=1", "s3_upload_failed id=2", false],
  ["s3_upload_failed id=1", "s3_upload_failed id=2", true],
  ["event=oauth2.granted", "event=oauth2.denied", false],
  ["HTTP2_STREAM_OPEN", "HTTP2_STREAM_RESET", false],
  ["s3UploadSucceeded", "s3UploadFailed", false],
  ["10:00 /health 200 3ms", "10:01 /health 503 3ms", false],
  ["exit code -9", "exit code -15", false],
  ["/dev/sda:PASSED", "/dev/sda:FAILED", false],
  ["job12Failed", "job13Failed", true],
  ["pod api-6d5f7c9b8-xkqpz ready", "pod api-7f9c8d6b5-m8w2n ready", true],
  ["id 402143c9-face-456c", "id aae473e7-dea6-4de4", true],
  ["key 7Hq-aKxEo-9z", "key 8Tb-zUUpQ-1c", true],
  ["node R02-NE-C", "node R15-N4-C", true],
  ["GET /v2/users-list 5ms", "GET /v2/orders-list 7ms", true],
  ["{'status': 200}", "{'status': 500}", false],
  ["{:status=>200}", "{:status=>500}", false],
  ['"{\\"status\\":200}"', '"{\\"status\\":500}"', false],
  ['{ "status" : 200 }', '{ "status" : 500 }', false],
  ["<Response [200]>", "<Response [500]>", false],
  ["status<200>", "status<500>", false],
  ["exit code #0", "exit code #1", false],
  ["query returned, 12 rows", "query returned, 13 rows", true],
  ["<status>200</status>", "<status>500</status>", false],
])("%j and %j are one kind: %s", (one, other, isSame) => {
  expect(kindOf(one) === kindOf(other)).toBe(isSame);
});

test("a kind is news again after an hour's absence, and once when it surges", () => {
  const kinds = new Kinds();
  const newsAt = (times) => times.filter((at) => kinds.observe("retrying", at).isNews);
  const every = (ms, from, to) => Array.from({ length: (to - from) / ms }, (_, index) => from + index * ms);
  expect(newsAt([0, 59 * MINUTE, 2 * HOUR])).toEqual([0, 2 * HOUR]);
  expect(newsAt(every(5 * SECOND, 2 * HOUR + 5 * SECOND, 3 * HOUR))).toEqual([]);
  expect(newsAt(every(100, 3 * HOUR, 3 * HOUR + MINUTE))).toHaveLength(1);
});

test.each([
  ["10:00 ERROR db refused", true],
  ["2026/12/25 10:00:00 [error] 7#7: connect() failed", true],
  ['{"level":"error","msg":"db refused"}', true],
  ['{"level":50,"msg":"db refused"}', true],
  ["E1225 10:00:00 no leader", true],
  ["KeyError: 'id'", true],
  ['"GET /a HTTP/1.1" 502 12', true],
  ['"GET /a HTTP/1.1" 200 502', false],
  ["10:00 WARN slow query", false],
  ["sync done, 0 errors, error=none", false],
])("%j is news again after five quiet minutes: %s", (line, isError) => {
  const kinds = new Kinds();
  const news = [0, 4 * MINUTE, 8 * MINUTE, 13 * MINUTE].map((at) => kinds.observe(line, at).isNews);
  expect(news).toEqual([true, false, false, isError]);
});

const PREFIXES = {
  "docker logs -t": (at) => `2026-12-25T10:00:0${at % 10}.${at * 7919}Z `,
  journalctl: (at) => `Dec  5 10:00:0${at % 10} shop python3[812]: `,
  "kubectl --prefix --timestamps": (at) => `[pod/api-6d5f7/app] 2026-12-25T10:00:0${at % 10}Z `,
  compose: () => "web-1  | ",
};
const TRACES = {
  Python: (name) => [
    "ERROR the request failed",
    "Traceback (most recent call last):",
    '  File "/a.py", line 3, in pay',
    "    charge()",
    `  File "/b.py", line 9, in ${name.toLowerCase()}`,
    "    total = cart[key]",
    "KeyError: 'total'",
  ],
  "chained Python": (name) => [
    "Traceback (most recent call last):",
    '  File "/a.py", line 3, in pay',
    "KeyError: 'total'",
    "",
    "During handling of the above exception, another exception occurred:",
    "",
    "Traceback (most recent call last):",
    `${name}Error: no`,
  ],
  Java: (name) => ["ERROR failed", "java.lang.IllegalStateException: no", "\tat a.B.c(B.java:3)", `\tat a.${name}.d()`],
  Node: (name) => ["Error: no", "    at pay (/a.js:3:1)", `    at ${name} (/a.js:9:1)`],
};

test.each(Object.keys(PREFIXES).flatMap((prefix) => Object.keys(TRACES).map((trace) => [prefix, trace])))(
  "behind the prefix of %s, a second %s trace arrives whole",
  async (prefix, trace) => {
    const t = await following("1s --ignore-noise");
    const logged = (lines) => lines.map((line, at) => `${PREFIXES[prefix](at)}${line}\n`).join("");
    const ok = logged(["INFO ok"]);
    await t.print(ok);
    for (const name of ["Lookup", "Lookup", "Refund"]) await t.print(ok + logged(TRACES[trace](name)) + ok);
    expect(t.shown().slice(1)).toEqual(["Lookup", "Refund"].map((name) => logged(TRACES[trace](name))));
  },
);

test.each([
  ["10:00 ERROR no disk", "10:01  INFO ok"],
  ["10:00 INFO  started", "10:01 INFO  ok"],
  ["took 1200 ms to start", "took    5 ms to stop"],
  ["ping 1 lost", "ping 2 lost"],
])("after %j, %j is an entry of its own", (...lines) => {
  const closed = [];
  const entries = new EntryGrouper((entry) => closed.push(entry));
  for (const line of lines) entries.push(line);
  entries.close();
  expect(closed).toEqual(lines.map((line) => [line]));
});

test("the memory of kinds is bounded, and keeps those in use", () => {
  const kinds = new Kinds();
  const word = (number) => `kind ${[...`${number}`].map((digit) => "ghijklmnop"[digit]).join("")}`;
  for (let number = 0; number < 12_000; number++)
    for (const line of [word(number), "common"]) kinds.observe(line, number / 10);
  expect([word(0), "common"].map((line) => kinds.observe(line, 1200).isNews)).toEqual([true, false]);
});

test.each([
  ["--count 1 --fail-on FATAL", (t) => t.write("FATAL\n"), "fail_on"],
  ["--for 2s --until ready", (t) => t.write("ready\n"), "condition"],
  ["--count 1", (t) => [t.write("bye\n"), t.exit(7)], "exited"],
])("under %s, a condition that was met during the last run is not lost", async (options, happen, reason) => {
  const t = await following(`1s ${options} /status`, { durations: [3 * SECOND] });
  await t.print("a\n");
  happen(t);
  await advance(5 * SECOND);
  expect(t.of("loop_end")).toMatchObject([{ reason }]);
});

test("the last tick, at the deadline, keeps to the minimum interval", async () => {
  const t = await following("10s --for 3s what?", { options: { minIntervalMs: 10 * SECOND } });
  await t.print("a\n");
  await standingStill(t.seen("iteration_end"));
  await t.print("b\n", 5 * SECOND);
  expect([t.starts.length, t.summary()]).toEqual([1, expect.stringContaining("1 line(s) were not judged")]);
});

test.each([
  ["after a redraw", ["step 1\r", "ready\n"], SECOND],
  ["in a line that never ends or pauses", ["\rready", ...".".repeat(20)], 50],
])("an anchored condition holds %s", async (_, chunks, ms) => {
  const t = await following("1s --until ^ready");
  for (const chunk of chunks) await t.print(chunk, ms);
  expect(t.of("loop_end")).toMatchObject([{ reason: "condition" }]);
});

test("a line that a full buffer cut is waited for, and one that came in parts has the kind of its whole", async () => {
  const t = await following("1s --ignore-noise --ignore '^INFO.*'");
  for (const chunk of [`${"INFO 67\n".repeat(511)}INFO cut`, " short\n"]) await t.print(chunk);
  for (const [job, end] of ["ok", "ok", "FAILED"].entries())
    for (const chunk of [`job ${job + 1} ... `, `${end}\n`]) await t.print(chunk, 2 * SECOND);
  expect(t.shown()).toEqual(["job 1 ... \n", "job 1 ... ok\n", "job 3 ... FAILED\n"]);
  expect(t.notices()).toContain("3 repeat(s) were only counted");
});

test("a surge soon after a kind's first line is news", () => {
  const kinds = new Kinds();
  const times = [0, ...Array.from({ length: 4000 }, (_, at) => 5000 + 5 * at)];
  expect(times.filter((at) => kinds.observe("ERROR db", at).isNews)).toHaveLength(2);
});

test("tail's error about a file is not taken for the file's content", async () => {
  const t = await chat();
  expect(await t.run("/loop 1ms --follow 'tail -f ready.log' --until ready")).toMatchObject({ cause: "exited" });
});

test("a line that meets the condition ends the loop during a Retry-After, and lines before it are sent once", async () => {
  const slowDown = refuse(429, {}, { "retry-after": "30" });
  const t = await following("10s --until ready go", { handlers: [slowDown, reply("ok"), slowDown] });
  await t.print("one\n");
  await standingStill(t.seen("notice"));
  await t.print("two\n", 30 * SECOND);
  await standingStill(t.seen("iteration_end"));
  await advance(10 * SECOND);
  await standingStill(t.seen("notice", 2));
  await t.print("ready\n");
  expect(t.server.requests.map(batchOf)).toEqual(["one", "one", "two"]);
  expect(t.of("loop_end")).toMatchObject([{ reason: "condition", info: { failed: 1 } }]);
});

test("an extra tick with no lines waiting runs nothing, and the last repeats are reported at the end", async () => {
  const t = await following("1s --ignore-noise");
  for (const line of ["GET 1\n", "GET 2\n"]) await t.print(line, 2 * SECOND);
  await t.run("/loop run");
  await advance(SECOND);
  await standingStill(t.run("/loop stop"));
  expect([t.of("iteration_start").length, t.notices()]).toEqual([1, expect.stringContaining("1 repeat(s)")]);
});

test.each([
  ["--until 'passed$'", ["3 passed", ", 2 failed\n"], undefined],
  ["--until 'passed.*$'", ["3 passed"], undefined],
  ["--fail-on 'failed$'", ["0 failed", " so far\n"], undefined],
  ["--until 'passed$'", ["3 passed", "\n"], "condition"],
  ["--until Password:", ["Password:"], "condition"],
  [String.raw`--until '\$ [$]'`, ["$ $"], "condition"],
])("the end of an unfinished line does not match as a line's end: %s on %j", async (option, chunks, reason) => {
  const t = await following(`1ms ${option}`);
  for (const chunk of chunks) await t.print(chunk);
  expect(t.of("loop_end")[0]?.reason).toBe(reason);
});

test("when the command exits, its unfinished last line counts as finished", async () => {
  const t = await following("1ms --until 'passed$'");
  await t.print("3 passed");
  t.exit(0);
  await advance(SECOND);
  expect([t.shown(), t.of("loop_end")[0].reason]).toEqual([["3 passed\n"], "condition"]);
});

test.each([
  ["", "FATAL disk full\n  at write"],
  ["--ignore 'FATAL.*'", "FATAL disk full"],
])(
  "behind a backlog, one request has the line that fails the loop, and the best of the rest %s",
  async (option, end) => {
    const t = await following(`1s --notify --fail-on FATAL ${option} what?`, {
      handlers: [reply("The disk is full.")],
    });
    await t.print(`${numbered(35_000)}\nERROR no space\n${numbered(35_000)}\nFATAL  disk full\n  at write\n`, 120);
    await standingStill(t.seen("loop_end"));
    const batches = t.server.requests.map((request) => batchOf(request).replace("L  d", "L d"));
    expect(batches).toEqual([expect.stringMatching(new RegExp(`ERROR no space.*line 35000.*${end}$`, "s"))]);
    expect(t.notices()).toMatch(/6\d,\d+ line\(s\) were dropped/);
    expect(t.notified()).toEqual([expect.stringMatching(/^The disk is full\. · /)]);
  },
);

test("an answer that is not about the line that matched does not start the notification", async () => {
  const t = await following("1s --count 1 --notify --fail-on FATAL what?", { handlers: [reply("All is well.")] });
  t.on("turn_start", () => t.write("FATAL disk full\n"));
  await t.print("ok\n", 120);
  await standingStill(t.seen("loop_end"));
  expect(t.notified()).toEqual([expect.stringMatching(/^FATAL disk full · /)]);
});

test.each([
  [128, "exited"],
  [0, "condition"],
])("a line that repeats the command's word, then status %i, ends by %s", async (status, reason) => {
  const t = await following("1ms --until log");
  t.write("fatal: ambiguous argument 'log'\n");
  t.exit(status);
  await advance(SECOND);
  expect(t.of("loop_end")[0].reason).toBe(reason);
});

test("a syntax error meets no condition, however long its message", async () => {
  const t = await chat();
  await t.run(`/loop 1ms --until syntax --follow 'echo ${"a".repeat(2000)}; fi'`);
  expect(t.of("loop_end")).toMatchObject([{ reason: "exited" }]);
});

test("lines that fit in one prompt with the one that fails the loop all go", async () => {
  const t = await following("1s --fail-on FATAL what?");
  await t.print("before\nFATAL\n", 120);
  await standingStill(t.seen("loop_end"));
  expect(t.server.requests.map(batchOf)).toEqual(["before\nFATAL"]);
});

test("after its command has exited, the model gets the recent lines and the exit status", async () => {
  const t = await chat();
  await t.run(
    "/loop 1ms --follow 'echo error: no disk; echo secret; sleep 0.4; echo giving up; exit 7' --ignore '^secret$' what?",
  );
  expect(t.server.lastPrompt()).toMatch(/giving up.*has exited.*exit status 7/s);
  await t.run("why did it fail?");
  expect(t.server.lastPrompt()).toMatch(/exited with status 7">\nerror: no disk\ngiving up\n/);
});

test("a batch that is cut in the transcript is marked there", async () => {
  const t = await chat();
  await t.run("/record t.jsonl");
  await t.run("/loop 1s --follow 'seq 50000'");
  // On a busy machine the last lines come in a batch of their own, which is another line of the transcript.
  expect(t.read("t.jsonl")).toMatch(/middle left out.*50000/s);
});

test("lines on which --ignore takes too long are kept, with one warning, and the follow goes on", async () => {
  const t = await following("1s --ignore '.*healthcheck.*'");
  const long = `${"x".repeat(100_000)}\n`;
  await t.print(`a healthcheck\n${long.repeat(8)}b healthcheck\n`);
  await t.print(`${long}c healthcheck\nERROR\n`, 20 * SECOND);
  await standingStill(t.seen("iteration_end", 2));
  expect(t.shown().join("").replaceAll(long, "long\n")).toBe(`${"long\n".repeat(9)}ERROR\n`);
  expect([t.notices().match(/took too long/g).length, t.of("loop_end")]).toEqual([1, []]);
});

test("after one line on which --ignore takes too long, others as long are not tried", () => {
  const onTooSlow = vi.fn();
  const answers = areIgnored(Array(8).fill("x".repeat(100_000)), [/.*healthcheck.*/g], onTooSlow);
  expect([answers.includes(true), onTooSlow.mock.calls.length]).toEqual([false, 1]);
});
