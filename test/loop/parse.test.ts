import fc from "fast-check";
import { expect, test } from "vitest";
import { lineFromWords } from "../../src/commands/typing/argv.ts";
import { formatLoopArgs } from "../../src/loop/parse/format.ts";
import { parseLoopArgs } from "../../src/loop/parse/line.ts";
import { conditionsOf } from "../../src/loop/parse/spec.ts";
import { Failure } from "../../src/system/failure.ts";
import { quote, splitWords } from "../../src/system/text/words.ts";
import { formatDuration, parseDuration } from "../../src/system/time/duration.ts";

test.each([
  ["30s check", 30_000],
  ["1h30m check", 5_400_000],
  ["1h 30m check", 5_400_000],
  ["1 hour and 30 minutes check", 5_400_000],
  ["1.5h check", 5_400_000],
  ["1.1s check", 1100],
  ["30d check", 2_592_000_000],
  ["250ms check", 250],
  ["300 check", 300_000],
  ["5M check", 300_000],
  ["2 hours check", 7_200_000],
  ["2 hours, check", 7_200_000],
  ["2 hours? check", 7_200_000],
  ["2 weeks check", 1_209_600_000],
  ["5 min check", 300_000],
  ["every 5m check", 300_000],
  ["every hour check", 3_600_000],
  ["check every 5m", 300_000],
  ["check every 20 minutes", 1_200_000],
  ["check EVERY hour.", 3_600_000],
  ["--bg check", 600_000],
])("%s means %i ms", (args, intervalMs) => {
  expect(parseLoopArgs(args)).toMatchObject({ intervalMs, body: "check" });
});

test.each([
  ["5m check deploy every 2m", "check deploy every 2m"],
  ["5m status of the build", "status of the build"],
  ['5m -- it\'s  "so"  --count 3', 'it\'s  "so"  --count 3'],
  ["5m 'tis the season", "'tis the season"],
  ["5m -- --count 3", "--count 3"],
  ["5m 2 days ago, what changed?", "2 days ago, what changed?"],
  ["5m /etc/hosts is what?", "/etc/hosts is what?"],
  ["5m \n/run rm x\n--count 3", "/run rm x\n--count 3"],
  ["check every PR every 5m", "check every PR"],
  ["2fa status every 5m", "2fa status"],
  ["1..5 which every 5m", "1..5 which"],
  ["check every 30s..10m", "check"],
  ["--bg check every PR", "check every PR"],
  ["--bg check every 3 PRs", "check every 3 PRs"],
  ["--bg -- stop", "stop"],
])("in %j the prompt is %j", (args, body) => {
  expect(parseLoopArgs(args)).toMatchObject({ body, isCommand: false });
  expect(parseLoopArgs(args).count).toBeUndefined();
});

test.each(["5s --count 3 x", "--count=3 5s x", "5s --max 3 x", "5s —count 3 x", "–count “3” 5s x"])(
  "%s counts 3",
  (args) => {
    expect(parseLoopArgs(args)).toMatchObject({ count: 3, intervalMs: 5000, body: "x" });
  },
);

test("option values take any quotes, and backslashes arrive as typed", () => {
  const spec = parseLoopArgs(
    String.raw`5s --watch 'echo "a b"' --watch=“ls -l” --ignore "\d+\\s" --until \bok\b --until-true ‘it’s done’ --for 2 hours --budget $0.50 go`,
  );
  expect(spec).toMatchObject({ watch: ['echo "a b"', "ls -l"], untilTrue: "it’s done", forMs: 7_200_000, body: "go" });
  expect([spec.ignore[0].source, spec.until.source]).toEqual([String.raw`\d+\\s`, String.raw`\bok\b`]);
});

test.each([
  ["50k", { tokens: 50_000 }],
  ["1.5M", { tokens: 1_500_000 }],
  ["$2", { usd: 2 }],
  ["0.50usd", { usd: 0.5 }],
  ["5 USD", { usd: 5 }],
])("--budget %s", (text, budget) => {
  expect(parseLoopArgs(`5s --budget ${text} go`)).toMatchObject({ budget, body: "go" });
});

test.each([
  ["5x go", 'invalid interval "5x"'],
  ["2 months go", 'invalid interval "2 months"'],
  ["2 huors go", 'invalid interval "2 huors"'],
  ["5 microseconds go", "invalid interval"],
  ["1 and a half hours go", "invalid interval"],
  ["1 hour and a half go", "invalid interval"],
  ["1 1/2 hours go", "invalid interval"],
  ["5 mns go", "invalid interval"],
  ["--cron 0 9 * * * go", "quote the whole expression"],
  ["1e3 go", 'invalid interval "1e3"'],
  ["0.5ms go", "whole number of milliseconds"],
  ["31d go", "at most 30d"],
  ["0s go", 'interval must be positive, got "0s"'],
  ["-5m go", 'interval must be positive, got "-5m"'],
  ["go every 0s", "interval must be positive"],
  ["check every PR", 'invalid interval "check"'],
  ["", "an interval and a prompt"],
  ["5s", "no prompt"],
  ["5s --count 0 go", '--count must be an integer between 1 and 100, got "0"'],
  ["5s --count 101 go", 'got "101"'],
  ["5s --count 2.5 go", 'got "2.5"'],
  ["5s --count -1 go", 'got "-1"'],
  ["5s --count 2 --max 3 go", "given twice"],
  ["5s --cuont 3 go", "Did you mean --count?"],
  ["5s -n 3 go", "Did you mean --count?"],
  ["5s --constructor go", "unknown option"],
  ["5s --until --notify go", "--until needs a value"],
  ["5s --until '(' go", 'invalid --until regex "("'],
  ["5s --watch 'ls go", "never closed"],
  ["5s --budget .50 go", 'invalid --budget ".50"'],
  ["5s --context all go", 'got "all"'],
  ["5s --cron '* * * * *' go", "not both"],
  ["--bg 5mm go", 'invalid interval "5mm"'],
  ["--bg five minutes go", 'invalid interval "five"'],
  ["--bg stauts", "Did you mean /loop status?"],
  ["--bg stop 1", "Did you mean /loop stop?"],
])("%j is refused: %s", (args, message) => {
  expect(() => parseLoopArgs(args)).toThrow(message);
});

test("any duration survives being printed and read again", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 2_592_000_000 }), (ms) => {
      expect(parseDuration(formatDuration(ms), "interval")).toBe(ms);
    }),
  );
});

test("options mean the same in any order, and the prompt is kept byte for byte", () => {
  const head = ["90s", "--count 7", "--notify", "--timeout 5s", "--context fresh"];
  fc.assert(
    fc.property(
      fc.shuffledSubarray(head, { minLength: head.length }),
      fc.string({ unit: "grapheme" }),
      (parts, text) => {
        const body = `say ${text}.`;
        expect(parseLoopArgs(`${parts.join(" ")} ${body}`)).toMatchObject({
          intervalMs: 90_000,
          count: 7,
          timeoutMs: 5000,
          body,
        });
      },
    ),
  );
});

test("any line gives a valid spec or a usage error", () => {
  const known = fc.constantFrom(
    "--count",
    "--bg",
    "--",
    "every",
    "5",
    "5m",
    "hours",
    "'",
    '"',
    "--until",
    "/run",
    "-",
    "\n",
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(known, fc.string({ maxLength: 4 }))), (words) => {
      try {
        const { intervalMs, body } = parseLoopArgs(words.join(" "));
        return Number.isInteger(intervalMs) && intervalMs > 0 && body !== "";
      } catch (error) {
        return error instanceof Failure && error.kind === "usage";
      }
    }),
    { numRuns: 3000 },
  );
});

test("quoted words are read back unchanged", () => {
  const word = fc.string({ unit: fc.constantFrom(..."ab '\"\\“’$-\n") });
  fc.assert(fc.property(fc.array(word), (words) => void expect(splitWords(words.map(quote).join(" "))).toEqual(words)));
});

test.each([
  [["what's", "up here"], "what's up here"],
  [["/run", "grep", "a b", "$x;"], "/run grep 'a b' '$x;'"],
  [["/run", "ls | wc"], "/run ls | wc"],
  [["/loop", "5s", "--watch", "ls -l", "what's new?"], "/loop 5s --watch 'ls -l' what's new?"],
  [["/loop", "--watch=ls -l", "5s", "/git", "log", "a b"], "/loop --watch='ls -l' 5s /git log 'a b'"],
  [["/loop", "5s", "/git status"], "/loop 5s /git status"],
  [["/loop", "check it", "every", "5m"], "/loop check it every 5m"],
])("the shell's words %j are the line %s", (words, line) => {
  expect(lineFromWords(words)).toBe(line);
});

test.each([
  ["'grep -c 'done' state'", "grep -c done state"],
  [`"echo \\"$(echo \\"it's\\")\\""`, `echo "$(echo "it's")"`],
  ['"grep -c "done" state"', "grep -c done state"],
  ["'grep 'done''", "grep done"],
])("--watch %s is read as a shell would", (typed, command) => {
  expect(parseLoopArgs(`5s --watch ${typed} what's new?`)).toMatchObject({ watch: [command], body: "what's new?" });
});

test("a watched command that ends inside a quote is refused", () => {
  expect(() => parseLoopArgs("5s --watch 'grep 'all done' state' how many?")).toThrow("open quote");
});

test("an apostrophe in an option and one in the prompt are no pair", () => {
  expect(parseLoopArgs("5s --until 'can't' tell me if it's up")).toMatchObject({
    until: /can't/m,
    body: "tell me if it's up",
  });
});

test("a pattern may start with (?i), which a saved line keeps", () => {
  const args = "1s --watch x --ignore '(?i)took' --until '(?i)^done$' --fail-on '(?is)a.b'";
  const spec = parseLoopArgs(args);
  expect([spec.until, spec.failOn, spec.ignore]).toEqual([/^done$/im, /a.b/ims, [/took/gim]]);
  expect(formatLoopArgs(spec)).toBe(args);
  expect(conditionsOf(spec)).not.toBe(conditionsOf({ ...spec, until: /^done$/m }));
  expect(parseLoopArgs("1s --until '(?mi)ok' x").until).toEqual(/ok/im);
});

test.each([
  ["5m check the build --budget 400", "5m --budget 400 check the build"],
  ["5m --bg is it up? --count=3 --notify", "5m --bg --count=3 --notify is it up?"],
  ["5m check --until 'BUILD OK' --for 2 hours", "5m --until 'BUILD OK' --for 2 hours check"],
  ["5m what does --watch mean to you --max 3", "5m --max 3 what does --watch mean to you"],
  ["5m check --until DONE!", "5m --until DONE! check"],
  ["5m check —budget $0.50", "5m —budget $0.50 check"],
  ["check the deploy --count 3 every 5m", "--count 3 check the deploy every 5m"],
  ["check the deploy every 5m --count 3", "--count 3 check the deploy every 5m"],
])("the prompt in %j ends in options, and is refused with the line %j", (typed, meant) => {
  expect(() => parseLoopArgs(typed)).toThrow(`options go before the prompt: /loop ${meant}\n`);
  expect(() => parseLoopArgs(meant)).not.toThrow();
});

test("an option at the end is refused even if its number is out of range", () => {
  expect(() => parseLoopArgs("5m check --count 500")).toThrow("/loop 5m --count 500 check");
});

test.each([
  "5m -- check the build --budget 400",
  "5m /run jest --count 3",
  "5m '/run jest --count 3'",
  "5m /review --notify",
  "5m is --budget 400 enough for this",
  "5m does jest have a --watch mode?",
  "5m explain --budget",
  "5m explain the --watch flag",
  "5m what does --until do",
  "5m jest 有 --watch 模式吗？",
  '5m explain "make --count 3"',
  "5m run npm test --verbose",
  "5m read this:\nls --count 3",
])("the line %j is taken as typed", (typed) => {
  expect(typed).toContain(parseLoopArgs(typed).body);
});
