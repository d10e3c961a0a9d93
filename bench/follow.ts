import { appendFileSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createSession } from "../dist/index.cjs";
import { env, home, median, pause, report, sample, using } from "./harness.ts";
import { cpuMsDuring, withServer } from "./terminal.ts";

/** `folder` holds Loghub's NAME.log files, each with NAME.kinds, which names the template of each line. */
export async function kinds(folder) {
  if (!folder) return report("kinds of line", "skipped: give the folder of logs as an argument", "", undefined);
  const total = { kinds: 0, reached: 0, lines: 0 };
  for (const name of readdirSync(folder).filter((file) => file.endsWith(".log"))) {
    const read = (file) => readFileSync(join(folder, file), "utf8").trimEnd().split(/\r?\n/);
    const labels = read(name.replace(/log$/, "kinds"));
    const labelOf = new Map(read(name).map((line, at) => [line, labels[at]]));
    const session = createSession({ cwd: resolve(folder), env });
    let shown = "";
    session.subscribe((event) => {
      if (event.type === "output") shown += event.text;
    });
    await session.run(`/loop 1ms --follow 'cat ${name}' --ignore-noise`);
    await session.dispose();
    const lines = shown.split("\n").filter(Boolean);
    total.kinds += new Set(labels).size;
    total.reached += new Set(lines.flatMap((line) => labelOf.get(line) ?? [])).size;
    total.lines += lines.length;
  }
  const [share, each] = [total.reached / total.kinds, total.lines / total.kinds];
  const result = `${total.reached} of ${total.kinds} (${(100 * share).toFixed(1)}%), in ${each.toFixed(2)} lines a kind`;
  report("kinds of line that get through", result, "99.5%, 1.3", share >= 0.995 && each <= 1.3);
}

const logLine = (n) =>
  `2026-12-25T10:${n % 60}:${n % 59}.${n % 997}Z INFO [worker-${n % 8}] shop.http.${["Cart", "Tax", "Login"][n % 3]}Handler GET /api/items/${n} 200 ${n % 90}ms ip=10.0.${n % 250}.7 req=${(n * 2654435761).toString(16)}\n`;

const peakMegabytes = (terminal) => Number(/VmHWM:\s*(\d+)/.exec(terminal.proc("status"))[1]) / 1024;
const writeFloodLog = () =>
  writeFileSync(join(home, "flood.log"), Array.from({ length: 100_000 }, (_, n) => logLine(n)).join(""));

export const flood = () =>
  withServer(async (_, own) => {
    writeFloodLog();
    const times = (count) => `for n in $(seq ${count}); do cat flood.log; done`;
    await using(own, async (terminal) => {
      const megabytes = () => peakMegabytes(terminal);
      const started = performance.now();
      await terminal.time(
        `/loop 1s --ignore-noise --follow '${times(50)}; echo early; ${times(50)}'\r`,
        /\nearly/,
        600_000,
      );
      const early = megabytes();
      await terminal.time("", /exited with/, 600_000);
      const rate = 1e7 / ((performance.now() - started) / 1000);
      report("lines taken in with --ignore-noise", `${Math.round(rate / 1000)},000 a second`, "100,000", rate >= 1e5);
      const result = `${early.toFixed(0)} MB after five million lines, ${megabytes().toFixed(0)} MB after ten`;
      report("peak memory in that flood", result, "flat", megabytes() < 1.1 * early);
    });
    const during = (keys, pattern) => () =>
      using(own, async (terminal) => {
        await terminal.time(`/loop 1s --ignore-noise --follow '${times(100)}'\r`, /Handler/);
        await pause(500);
        return terminal.time(keys, pattern);
      });
    const [typing, cancel] = await sample(5, during("§", /§/), during("\x03", /cancelled.*> /s));
    const result = `${typing.toFixed(0)} ms and ${cancel.toFixed(0)} ms`;
    report("a key, and Ctrl+C to prompt, in that flood", result, "50 ms", Math.max(typing, cancel) < 50);
  });

/** Prints `count` lines of flood.log in each tenth of a second, after a first burst of `backlog` lines. */
const STREAM = `const lines = require("fs").readFileSync("flood.log", "utf8").split(/(?<=\\n)/);
const [count, backlog] = process.argv.slice(2).map(Number);
let next = 0;
const print = (length) => process.stdout.write(Array.from({ length }, () => lines[next++ % lines.length]).join(""));
print(backlog);
setInterval(print, 100, count);`;

/** A follow with a prompt and --state. With BASELINE, another build is measured at the same time. */
export const steadyStream = () =>
  withServer(async (_, own) => {
    writeFloodLog();
    writeFileSync(join(home, "stream.cjs"), STREAM);
    const builds = [own.args[0], process.env.BASELINE && resolve(process.env.BASELINE)].filter(Boolean);
    const follow = (interval, stream, measure) =>
      Promise.all(
        builds.map((build) => {
          const args = [build, "--state", mkdtempSync(join(home, "state-"))];
          return using({ ...own, args }, async (terminal) => {
            await terminal.time(`/loop ${interval} --follow 'node stream.cjs ${stream}' what happened?\r`, /PONG/);
            return measure(terminal);
          });
        }),
      );
    const beside = ([mine, other], format) => format(mine) + (other ? ` (baseline ${format(other)})` : "");

    const measureCost = async (terminal) => ({
      cpu: (await cpuMsDuring(20_000, terminal)) / 1000,
      memory: peakMegabytes(terminal),
    });
    const rounds = [];
    for (let round = 0; round < 5; round++) rounds.push(await follow("10s", "2000 0", measureCost));
    const costs = builds.map((_, side) => ({
      cpu: median(rounds.map((round) => round[side].cpu)),
      memory: median(rounds.map((round) => round[side].memory)),
    }));
    const [mine, other] = costs;
    const result = beside(costs, ({ cpu, memory }) => `${cpu.toFixed(1)} s of CPU and ${memory.toFixed(0)} MB`);
    const isWithin = other && mine.cpu <= other.cpu && mine.memory <= other.memory;
    report("20 s of 20,000 lines a second", result, "no more than the last release", isWithin);

    const written = await follow("1h", "1 8000", async (terminal) => {
      const kilobytes = () => Number(/wchar: (\d+)/.exec(terminal.proc("io"))[1]) / 1000;
      await pause(2000);
      const before = kilobytes();
      await pause(10_000);
      return kilobytes() - before;
    });
    const writes = beside(written, (kilobytes) => `${kilobytes.toFixed(0)} KB`);
    report("written for 100 lines in 10 s, while 900 KB wait", writes, "100 KB", written[0] < 100);
  });

export const followLatency = () =>
  withServer(async (server) => {
    const log = join(home, "quiet.log");
    const latency = async (chatter) => {
      writeFileSync(log, "");
      const session = createSession({ baseUrl: server.url, model: "mock", cwd: home, env });
      await session.run(`/loop --bg 1ms --ignore-noise --follow 'tail -f quiet.log' what happened?`);
      const timer = chatter && setInterval(() => appendFileSync(log, logLine(3)), 20);
      const times = [];
      for (const word of "ghijklmno") {
        await pause(700 + 37 * times.length);
        const [count, written] = [server.requests.length, performance.now()];
        appendFileSync(log, `ERROR ${word}\n`);
        await server.received(count + 1);
        times.push(performance.now() - written);
      }
      clearInterval(timer);
      await session.dispose();
      return median(times);
    };
    const [quiet, busy] = [await latency(false), await latency(true)];
    const result = `${quiet.toFixed(0)} ms; ${busy.toFixed(0)} ms in a log that never pauses`;
    report("from a line to its request", result, "500 ms", Math.max(quiet, busy) < 500);
  });
