import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { DriftFilter } from "../../../src/loop/filters/drift/filter.ts";
import { advance, fakeShell, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { lookAt, recordings, scoreOf, verdictsOn } from "../../support/recordings.ts";
import { chat } from "../../support/session.ts";

const scoresIn = (folder) =>
  Object.values(recordings(`test/fixtures/${folder}`)).map((looks) =>
    scoreOf(looks, verdictsOn(looks, new DriftFilter())),
  );

test.each([
  ["moving", 2],
  ["moving/more", 6.2],
  ["services", 11],
  ["watched", 1.03],
  ["watched/more", 1],
])("in the recordings of %s, nothing is missed, for at most %d x the calls needed", (folder, most) => {
  const scores = scoresIn(folder);
  const sum = (name) => scores.reduce((total, score) => total + score[name], 0);
  expect(scores.flatMap(({ missed }) => missed)).toEqual([]);
  expect(sum("calls")).toBeLessThanOrEqual(most * sum("needed"));
});

const hashOf = (at) => createHash("sha256").update(`${at}`);
const uuidOf = (at) =>
  hashOf(at)
    .digest("hex")
    .replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
/** From 0 to 1, the same on every run. */
const chance = (at) => hashOf(at).digest().readUInt32BE() / 2 ** 32;
const between = (low, high, at) => Math.round(low + (high - low) * chance(at));

/** What is news after the first look, by look, with the notes on it. */
function newsIn(looks, outputAt, secondsAt = (at) => 30 * at) {
  const filter = new DriftFilter();
  const news = {};
  for (let at = 0; at < looks; at++) {
    const look = lookAt({ at: secondsAt(at), output: `${outputAt(at)}` });
    const difference = filter.compare(look);
    if (difference) news[at] = difference.notes;
    if (difference || at === 0) filter.setBaseline(look);
  }
  return news;
}
const ticksOf = (...args) => Object.keys(newsIn(...args)).map(Number);
const LEARNING = [1, 2];
const queue = (at) => between(180, 230, at);
const counter = (at) => 90_000 + 60 * at + between(0, 20, at);
const from = (tick, before, after) => (at) => (at < tick ? before(at) : after(at));

test.each([
  ["a gauge", queue],
  ["a counter", counter],
  ["a count that falls", (at) => 200_000 - counter(at)],
  ["a gauge across a unit", (at) => (at % 2 ? `${between(950, 1020, at)}M` : `1.${at % 3}G`)],
  ["a gauge across a thousand", (at) => `${between(950, 1050, at).toLocaleString("en")} rows`],
  ["a counter in French", (at) => (1e6 + 337 * at).toLocaleString("fr")],
  ["a gauge around zero", (at) => `offset ${between(-40, 40, at) || 1}`],
  ["a gauge with a unit of its own", (at) => `${queue(at)}fps`],
  ["a gauge that reads like a time", (at) => `web ${queue(at)}m 10Mi`],
  ["a number in any language", (at) => `待ち行列${queue(at)}件`],
  ["a seed", (at) => `seed ${between(0, 65_535, at)}`],
  ["a short hexadecimal id", (at) => `id=${hashOf(at).digest("hex").slice(0, 8)}`],
  ["an id in base 36", (at) => `id=${chance(at).toString(36).slice(2, 10)}`],
  ["base64", (at) => `<meta content="${hashOf(at).digest("base64")}">`],
  ["base64url", (at) => `token ${hashOf(at).digest("base64url").slice(0, 22)}`],
  ["a UUID", (at) => `job ${uuidOf(at)} done`],
])("%s costs two calls to learn, and then none", (_, outputAt) => {
  expect(ticksOf(200, outputAt)).toEqual(LEARNING);
});

test.each([
  ["a gauge leaps", from(20, queue, () => 5012), { 20: /was 18\d-2\d\d, now 5,012/ }],
  ["a gauge falls by far", from(20, (at) => between(4000, 6000, at), queue), { 20: /now \d{3}\]/ }],
  [
    "a narrow gauge rises by a third",
    from(
      20,
      (at) => 70 + (at % 3),
      () => 95,
    ),
    { 20: /was 70-72, now 95/ },
  ],
  [
    "a wide gauge empties",
    from(
      20,
      (at) => between(3, 40, at),
      () => 0,
    ),
    { 20: /now 0/ },
  ],
  ["a gauge spikes once", (at) => (at === 20 ? 420 : queue(at)), { 20: /now 420/, 21: /was 420/ }],
  [
    "a gauge runs away in steps",
    from(20, queue, (at) => 230 + 100 * Math.min(at - 19, 2) + (at % 2)),
    { 21: /now 431/ },
  ],
  [
    "a gauge comes to rest",
    from(
      20,
      (at) => [200, 503, 404][at % 3],
      () => 503,
    ),
    { 22: /stands still at 503/ },
  ],
  ["a counter resets", from(20, counter, (at) => 60 * (at - 20)), { 20: /rising by about \d\d each time, now 0/ }],
  ["a counter goes back a little", from(20, counter, (at) => counter(at) - 200), { 20: /rising/ }],
  ["a counter leaps", from(20, counter, (at) => counter(at) + 5000), { 20: /leapt to 96,2/ }],
  [
    "a counter stalls and starts again",
    (at) => counter(at - Math.max(0, Math.min(at, 25) - 15)),
    { 18: /stalled/, 26: /had stood still/ },
  ],
  [
    "a counter slows to what looking adds, and starts again",
    (at) => at + counter(at - Math.max(0, Math.min(at, 25) - 15)),
    { 18: /stalled/, 26: /leapt/ },
  ],
  [
    "a gauge with a capital in its unit drops",
    from(
      20,
      (at) => `${between(900, 950, at)}Mbps`,
      () => "2Mbps",
    ),
    { 20: /was 9\d\dMbps-9/ },
  ],
  [
    "a gauge with an exponent leaps",
    from(
      20,
      (at) => `1.${between(80, 99, at)}E8`,
      () => "1.95E9",
    ),
    { 20: /now 1.95E9/ },
  ],
  [
    "a gauge with dots in it leaps",
    from(
      20,
      (at) => `1.${queue(at)}.000`,
      () => "1.900.000.000",
    ),
    { 20: /was 1,1/ },
  ],
  [
    "a wide gauge stays high",
    from(
      20,
      (at) => between(20, 60, at),
      (at) => 97 + (at % 3),
    ),
    { 22: /was 2\d-[56]\d/ },
  ],
  [
    "a wide gauge stays low",
    from(
      20,
      (at) => between(200, 1200, at),
      (at) => between(3, 9, at),
    ),
    { 22: /now \d\]/ },
  ],
  [
    "a counter stays faster",
    from(20, counter, (at) => counter(at) + 300 * (at - 19)),
    { 24: /was moving by about \d\d each time, now by 3\d\d/ },
  ],
  [
    "a word stands in for a token",
    (at) => (at === 20 ? "timeout" : `a${hashOf(at).digest("hex").slice(0, 5)}1`),
    { 20: /^$/, 21: /^$/, 22: /^$/, 23: /keep moving/ },
  ],
  ["a token stands still", (at) => hashOf(Math.min(at, 20)).digest("hex"), { 21: /stands still/ }],
  ["a number becomes a word", from(20, queue, () => "NaN"), { 20: /^$/ }],
  ["a number becomes a code", from(20, queue, () => "E42"), { 20: /^$/ }],
])("it is news when %s", (_, outputAt, expected) => {
  const { 1: _first, 2: _second, ...news } = newsIn(32, outputAt);
  expect(Object.keys(news)).toEqual(Object.keys(expected));
  for (const [at, note] of Object.entries(expected)) expect(news[at]).toMatch(note);
});

test.each([
  ["a gauge that doubles", (at) => 1000 + 20 * at + between(-30, 30, at), 54],
  ["a disk that only fills", (at) => 1000 + 20 * at, 54],
  ["a disk that is over half full", (at) => `${(55 + at / 2).toFixed(1)}%`, 46],
  ["free space that halves", (at) => 1000 - 10 * at, 51],
])("%s is news, though no step is large", (_, outputAt, tick) => {
  const [, , [at, note], ...later] = Object.entries(newsIn(60, outputAt));
  expect(Math.abs(at - tick)).toBeLessThan(5);
  expect({ note, later }).toEqual({ note: expect.stringContaining("crept"), later: [] });
});

test("values that creep together are reported together", () => {
  expect(ticksOf(60, (at) => `a ${1000 + 25 * at}\nb ${1000 + 20 * at}`)).toEqual([...LEARNING, 44]);
});

test("a timing that --ignore-noise ignores is news when it is many times its range", () => {
  const latency = from(
    20,
    (at) => between(20, 60, at),
    (at) => between(800, 900, at),
  );
  expect(ticksOf(30, (at) => `latency: ${latency(at)}ms`)).toEqual([20]);
  expect(ticksOf(30, (at) => `latency: ${queue(at) * (at < 20 ? 1 : 4)}ms`)).toEqual([22]);
  expect(ticksOf(30, (at) => `✓ adds (${at === 20 ? 41 : 1 + (at % 3)} ms)`)).toEqual([]);
});

test("a counter is judged by its pace, however the looks are spaced", () => {
  const seconds = (at) => (at < 20 ? 30 * at : 3600 + at);
  expect(ticksOf(26, (at) => 1e6 + 2 * seconds(at), seconds)).toEqual(LEARNING);
});

test.each([
  ["a price", (at) => (at < 20 ? "49.99" : "47.99"), [20]],
  ["a version", (at) => (at < 20 ? "v1.2.3" : "v1.2.4"), [20]],
  ["a first, second and third error", (at) => Math.max(0, Math.min(at - 19, 3)), [20, 21, 22]],
  ["an error on every other look", (at) => Math.max(0, (at - 18) >> 1), [20, 22, 24, 26, 28]],
  ["a word", (at) => (at < 20 ? "CrashLoopBackOff" : "ContainerCreating"), [20]],
  ["a word in a name that moves", (at) => `job_${9000 + at}_${at < 20 ? "passed" : "failed"}_now`, [20]],
])("beside a value that moves, %s is exact", (_, textAt, ticks) => {
  expect(ticksOf(30, (at) => `queue ${queue(at)}, then ${textAt(at)}`)).toEqual([...LEARNING, ...ticks]);
});

test("a value that starts to move is learned too, more slowly", () => {
  expect(
    ticksOf(
      40,
      from(10, () => 5, queue),
    ),
  ).toEqual([10, 11, 12, 13]);
});

test("each line that scrolls into a log is news, and so is each new error", () => {
  const tail = (at) => [0, 1, 2, 3, 4].map((line) => `job ${at + line} done`).join("\n");
  expect(ticksOf(20, tail)).toHaveLength(19);
  expect(ticksOf(20, (at) => `10:${10 + at}:00 ERROR no disk`)).toHaveLength(19);
});

test("each restart of an age is news", () => {
  expect(ticksOf(40, (at) => `Up ${5 + 30 * (at % 10)} seconds`)).toEqual([10, 20, 30]);
});

const shuffled = (items, at) => items.toSorted((one, other) => chance(`${at}${one}`) - chance(`${at}${other}`));

test("the rows of a table keep their history when it is re-sorted, and when a row is added", () => {
  const table = (at) => {
    const pids = at < 20 ? [101, 102, 103] : [100, 101, 102, 103];
    const rss = (pid) => (pid === 100 ? 7 : queue(at + pid) * (pid === 102 && at >= 25 ? 300 : 10 ** (pid - 101)));
    return shuffled(pids, at).map((pid) => `${Math.round(rss(pid))} ${pid} node`);
  };
  expect(ticksOf(30, (at) => table(at).join("\n"))).toEqual([...LEARNING, 20, 25]);
});

test("rows are told apart by several labels", () => {
  const rows = (at) =>
    [1, 2].flatMap((shard) => [1, 2].map((part) => `${shard} ${part} ${queue(at) * shard * 10 ** part}`));
  expect(ticksOf(30, (at) => shuffled(rows(at), at).join("\n"))).toEqual(LEARNING);
});

test("values that swap headings are news", () => {
  expect(ticksOf(2, (at) => `web:\n  errors: ${at ? 7 : 0}\ndb:\n  errors: ${at ? 0 : 7}`)).toEqual([1]);
});

test("a line in which a word changes is news once, and keeps what it had learned", () => {
  expect(ticksOf(30, (at) => `status of web: ${at < 20 ? "up" : "down"}, queue ${queue(at)}`)).toEqual([
    ...LEARNING,
    20,
  ]);
});

test.each([0, 2])(
  "with an indent of %i, the order of keys in JSON is no news, but the order of a list is",
  (indent) => {
    const inOrder = (object, at) => Object.fromEntries(shuffled(Object.entries(object), at));
    const json = (at) => {
      const stats = (depth) => ({ stats: inOrder({ depth, errors: 0 }, at) });
      const list = at < 20 ? ["a", "b"] : ["b", "a"];
      const all = {
        web: stats(queue(at)),
        db: stats(50 * queue(at)),
        ok: at < 25,
        list: [{ is: list[0] }, { is: list[1] }],
      };
      return JSON.stringify(inOrder(all, at), null, indent);
    };
    expect(ticksOf(30, json)).toEqual([...LEARNING, 20, 25]);
  },
);

test("the last digit of a long id in JSON counts", () => {
  expect(ticksOf(2, (at) => `{"id":1234567890123456789012${at}}`)).toEqual([1]);
});

test("news whose run failed stays news, though its value has since settled", () => {
  const filter = new DriftFilter();
  const looks = Array.from({ length: 30 }, (_, at) => lookAt({ at, output: `${at === 20 ? 5012 : queue(at)}` }));
  const notes = looks.map((look, at) => {
    const difference = filter.compare(look);
    if (at === 0 || at === 10) filter.setBaseline(look);
    return difference?.notes;
  });
  expect([notes[9], notes[19], notes[29]]).toEqual([
    expect.stringContaining("keep moving"),
    undefined,
    expect.stringContaining("now 5,012"),
  ]);
});

test("past a bound on the values that it remembers, a change is news", () => {
  const row = "7 ".repeat(1000);
  expect(ticksOf(4, (at) => `${`${row}\n`.repeat(300)}${queue(at)}`)).toEqual([1, 2, 3]);
});

async function watching(line, outputAt, looks = 30) {
  const t = await onFakeClock();
  fakeShell(t, () => ({ output: `${outputAt(Math.round(performance.now() / (10 * SECOND)))}\n` }));
  await t.run(`/loop --bg 10s --count ${looks} --ignore-drift ${line}`);
  for (let look = 1; look <= looks && t.of("loop_end").length === 0; look++) {
    await standingStill(t.seen("iteration_end", look));
    await advance(10 * SECOND);
  }
  return t;
}

test("the user is told once what is ignored, the status has its range, and the model is told why a value is news", async () => {
  const output = (at) => `queued ${at < 20 ? queue(at) : 5000 + queue(at)}\ndone ${counter(at)}\nid ${uuidOf(at)}`;
  const t = await watching("--watch jobs what changed?", output);
  expect(t.server.requests).toHaveLength(4);
  expect(t.server.lastPrompt()).toMatch(/"queued ‹5\d+›": was 1\d\d-2\d\d, now 5,\d+/);
  expect(t.server.lastPrompt()).not.toContain("+done");
  expect(t.texts("notice").filter((text) => text.includes("keep moving"))).toEqual([
    expect.stringMatching(/^3 value.* queued ‹\d+› · done ‹\d+› · id ‹.*\/loop status 1/),
  ]);
  expect((await t.run("/loop status 1")).text).toMatch(
    /queued ‹\d+› · 5,\d+-5,\d+\n.*done ‹\d+› · 9\d,\d+-9\d,\d+, rising\n.*id ‹.*› · differs every time/,
  );
});

test.each([
  ["--until", "condition"],
  ["--fail-on", "fail_on"],
])("%s sees the real text of an ignored value", async (option, reason) => {
  const t = await watching(`--watch jobs ${option} 1012 what changed?`, (at) => 1000 + at);
  expect(t.of("loop_end")).toMatchObject([{ reason, info: { ran: 4, skipped: 9 } }]);
});

test.each([
  ["--ignore-drift hello", "needs --watch or --changes"],
  ["--ignore-drift --follow 'cat log'", "use --ignore-noise"],
])("%s is refused", async (args, words) => {
  const t = await chat();
  expect(await t.run(`/loop 1s ${args}`)).toMatchObject({ status: "failed", error: expect.stringContaining(words) });
});

test("a creep is reported with the last reported amount, and without the values that have barely moved", () => {
  const [, , note] = Object.values(newsIn(60, (at) => `a ${1000 + 25 * at}\nb ${90_000 + at}`));
  expect(note).toBe('[line 1, "a ‹2100›": was 1,050 when last reported, and has crept to 2,100]\n');
});

test.each([
  ["a gauge of a few units moves by a few", (at) => (at === 20 ? 17 : 10 + ((3 * at) % 5))],
  ["a young gauge rises twice, then falls", (at) => [500, 501, 502, 700][at] ?? between(480, 720, at)],
  ["a young gauge doubles in small steps", (at) => [1, 2, 3, 4][at] ?? 2 + (at % 3)],
])("it is no news when %s", (_, outputAt) => {
  expect(ticksOf(30, outputAt)).toEqual(LEARNING);
});

test("a counter that is looked at less often has not sped up", () => {
  const seconds = (at) => (at <= 20 ? 30 * at : 600 + 120 * (at - 20));
  expect(ticksOf(24, (at) => 1e6 + 2 * seconds(at), seconds)).toEqual(LEARNING);
});

test("a short word is not taken for a nonce, and a number that becomes an age is treated as an age", () => {
  expect(ticksOf(12, (at) => (at === 11 ? "id none" : `id ${chance(at).toString(36).slice(2, 10)}7x`))).toEqual([
    1, 2, 11,
  ]);
  expect(ticksOf(9, (at) => (at ? `web ${30 * at}s` : "web 0"))).toEqual([1]);
});

test("one odd value does not turn a gauge into a token for good, and a zero needs no unit", () => {
  const odd = (at) => (at === 10 ? "E42" : queue(at) * (at < 20 ? 1 : 30));
  expect(ticksOf(24, odd)).toEqual([...LEARNING, 10, 11, 20]);
  const cpu = (at) => ([10, 12].includes(at) ? "0" : `${between(5, 90, at) * (at < 15 ? 1 : 50)}m`);
  expect(ticksOf(16, cpu)).toEqual([...LEARNING, 10, 15]);
});

const flapping = (one, other) => (at) => (at % 2 ? other : one);

test.each([
  ["HTTP/1.1 200", "HTTP/1.1 503", "HTTP/1.1 500"],
  ["version 1.4.1", "version 1.4.2", "version 0.9.0"],
  ["10.0.0.1", "10.0.0.2", "10.0.0.7"],
  ["192.168.100.101", "192.168.100.103", "192.168.100.102"],
  ["replicas 2", "replicas 3", "replicas 1"],
])("a value that keeps returning to %s and %s is news as %s, once", (one, other, third) => {
  const usual = flapping(one, other);
  expect(
    ticksOf(
      9,
      from(3, usual, () => third),
    ),
  ).toEqual([...LEARNING, 3]);
  expect(newsIn(40, (at) => ([20, 25].includes(at) ? third : usual(at)))).toEqual({
    1: "",
    2: expect.any(String),
    20: expect.stringContaining("had kept to a few values"),
  });
});

test.each([
  ["200", "503"],
  ["v1.4.1", "v1.4.2"],
])("a value that flaps between %s and %s is news if it rests elsewhere than it was last told", (told, other) => {
  // The second line is news when the first has just moved, which makes the move part of the baseline, unseen.
  const restingAt = (rest) => (at) => `${at < 9 ? flapping(told, other)(at) : rest}\n${at < 9 ? "up" : "down"}`;
  const notesOn = (rest) => Object.values(newsIn(20, restingAt(rest))).join();
  expect(notesOn(other)).toMatch(/stands still/);
  expect(notesOn(told)).not.toMatch(/stands still/);
});

test("a value's states outlast a rest", () => {
  const statuses = [200, 503, 200, 503, 200, 503, 200, 200, 200, 200, 200, 503, 200, 404, 200];
  expect(newsIn(statuses.length, (at) => statuses[at])[13]).toContain("had kept to a few values, now 404");
});

test("a percentage that fills with jitter is news each time that its rest has halved", () => {
  const notes = Object.values(newsIn(90, (at) => `mem used ${(51.5 + at / 2 + 3 * chance(at)).toFixed(1)}%`));
  expect(notes.slice(2).map((note) => Number(/crept to (\d)/.exec(note)[1]))).toEqual([7, 8, 9]);
});

const totalOf = (stepAt) => {
  let total = 5_000_000;
  return (at) => {
    total += Math.round(stepAt(at));
    return `errors_total ${total}`;
  };
};

test.each([
  ["rises", (at) => 10 * 1.15 ** at],
  ["falls", (at) => 8194 / 1.15 ** at],
])("a counter whose pace %s by 15%% a look is news, again and again", (_, stepAt) => {
  const notes = Object.values(newsIn(49, totalOf(stepAt))).slice(2);
  expect(notes.length).toBeGreaterThan(1);
  for (const note of notes) expect(note).toMatch(/was moving by about [\d,.]+ each time, now by/);
});

test.each([
  ["time", (_, seconds) => 1e6 + 2 * seconds],
  ["our own looks", (at) => 1e6 + 5 * at],
])("a counter of %s keeps its pace when the looks slow down for good", (_, amountAt) => {
  const seconds = (at) => (at <= 20 ? 30 * at : 600 + 240 * (at - 20));
  expect(ticksOf(60, (at) => amountAt(at, seconds(at)), seconds)).toEqual(LEARNING);
});

test.each([0, 5])("a timing that creeps up with a jitter of %i ms is news", (jitter) => {
  const notes = Object.values(newsIn(70, (at) => `latency: ${Math.round(20 * 1.04 ** at + jitter * chance(at))}ms`));
  expect(notes).toEqual([expect.stringMatching(/was 2\dms, now 1\d\dms/)]);
});

test("whatever the jitter and however slow the ramp, a level or a rate ends near where it was last told", () => {
  const ramps = fc.record({
    isRate: fc.boolean(),
    start: fc.integer({ min: 2000, max: 1e6 }),
    doublings: fc.integer({ min: -6, max: 6 }),
    looks: fc.integer({ min: 1, max: 300 }),
    jitterPercent: fc.integer({ min: 0, max: 100 }),
    seed: fc.nat(),
  });
  const endsNear = ({ isRate, start, doublings, looks, jitterPercent, seed }) => {
    const [before, after] = [10, 40];
    const trueAt = (at) => start * 2 ** (doublings * Math.min(1, Math.max(0, at - before) / looks));
    const seenAt = (at) => Math.round(trueAt(at) * (1 + (jitterPercent / 50) * (chance(seed + at) - 0.5)));
    const length = before + looks + after;
    const lastTold = ticksOf(length, isRate ? totalOf(seenAt) : seenAt).at(-1) ?? 0;
    expect(Math.abs(Math.log2(trueAt(length) / trueAt(lastTold)))).toBeLessThan(Math.log2(5));
  };
  fc.assert(fc.property(ramps, endsNear), { numRuns: 150 });
});

test("under --state, a value's states and a counter's pace outlast a restart", async () => {
  const t = await chat([], { stateDir: "state" });
  const total = totalOf((at) => (at < 10 ? 100 : 600));
  for (let at = 0; at < 16; at++) {
    t.write("site", `${at === 15 ? "v0.9.0" : flapping("v1.4.1", "v1.4.2")(at)}\n${total(at)}\n`);
    vi.setSystemTime(Date.UTC(2030, 0, 7, 8, at));
    await t.run("/loop 1s --count 1 --watch 'cat site' --ignore-drift");
  }
  expect(t.texts("message").join()).toMatch(/was moving by about 100 each time.*had kept to a few values/s);
});

test("a value with three states and one return is news when it stays at a fourth", () => {
  const statuses = [200, 503, 502, 200, 500, 500, 500];
  expect(ticksOf(statuses.length, (at) => `HTTP/1.1 ${statuses[at]}`)).toEqual([...LEARNING, 5]);
});

test("a value that returns to many amounts is a gauge, to which another within their range is no news", () => {
  expect(ticksOf(40, (at) => (at === 30 ? 115 : 100 + 10 * ((3 * at) % 5)))).toEqual(LEARNING);
});

test("a value that is one last digit from where it was told has not crept", () => {
  expect(ticksOf(40, flapping(0, 1))).toEqual(LEARNING);
});

test("a token that is sometimes a number does not creep along with another value", () => {
  const notes = newsIn(60, (at) => `a ${1000 + 25 * at}\nid ${at % 4 ? 7 + at : `x${at}y`}`);
  expect(Object.values(notes).join()).not.toContain("line 2");
});

test("an id that is mostly digits does not creep along with another value", () => {
  const idAt = (at) => (at % 4 === 1 ? `x${at}y` : at === 2 ? 7 : 900_000_000 + at);
  const notes = Object.values(newsIn(60, (at) => `a ${1000 + 25 * at}\nid ${idAt(at)}`)).join();
  expect([notes.includes("crept"), notes.includes("line 2")]).toEqual([true, false]);
});

/** The looks after the learning ones that are news, with `prompt`. */
function crossingsIn(prompt, looks, outputAt) {
  const filter = new DriftFilter(prompt);
  const news = [];
  for (let at = 0; at < looks; at++) {
    const look = lookAt({ at: 30 * at, output: outputAt(at) });
    const difference = filter.compare(look);
    if (difference || at === 0) filter.setBaseline(look);
    if (difference && at > 2) news.push(at);
  }
  return news;
}

test.each([
  ["more than 500 are pending", (n) => `pending ${n}`],
  ["is it over 5,000?", (n) => `pending ${10 * n}`],
  ["above 50k", (n) => `pending ${100 * n}`],
  ["the disk is over 50% full", (n) => `used ${n / 10}%`],
  ["slower than 500", (n) => `took ${n}ms`],
  ["slower than 0.5s", (n) => `took ${n}ms`],
  ["slower than 500ms", (n) => `latency_ms: ${n}`],
])("a drifting value that crosses the number in %j is news at once, and so is its way back", (prompt, print) => {
  const outputAt = (at) => print(at >= 20 && at < 30 ? between(505, 510, at) : between(450, 495, at));
  expect(crossingsIn(prompt, 50, outputAt).filter((at) => at >= 20)).toEqual([20, 31]);
  expect(crossingsIn("what changed?", 50, outputAt)).not.toContain(20);
});

test("a value that hovers on the number costs few calls, and is news again when it stays beyond it", () => {
  const hovering = crossingsIn("over 500?", 300, (at) => `pending ${between(480, 520, at)}`);
  expect(hovering.length).toBeLessThan(8);
  const leaving = (at) =>
    `pending ${at < 100 ? between(480, 520, at) : between(at < 140 ? 480 : 501, at < 140 ? 499 : 520, at)}`;
  expect(crossingsIn("over 500?", 150, leaving)).toContain(140);
});

test("a crossing reaches the model that judges it, also across runs from cron", async () => {
  const t = await chat([], { stateDir: "state" });
  const line = "/loop 1m --count 1 --ignore-drift --notify-if 'more than 500 are pending' --watch 'cat queue'";
  for (let at = 0; at <= 12; at++) {
    t.write("queue", `pending ${at < 12 ? between(440, 495, at) : 523}\n`);
    await t.run(line);
  }
  expect([t.server.requests.length, t.server.lastPrompt()]).toEqual([4, expect.stringContaining("at 523 has crossed")]);
});

test("a clock that passes a number in the prompt is no news", () => {
  const clock = (at) => `now ${new Date(30_000 * at).toISOString().slice(11, 19)}`;
  expect(crossingsIn("over 500?", 30, clock)).toEqual([]);
});
