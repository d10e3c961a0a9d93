import { readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { chunk, hang, refuse, reply, sse, startServer } from "../test/support/server.ts";
import { aichat, bareNode, home, loopchat, median, pause, report, sample, using } from "./harness.ts";

const ms = (value) => `${value.toFixed(value < 20 ? 1 : 0)} ms`;
const beside = (own, rival) => `${ms(own)}${rival === undefined ? "" : ` (aichat ${ms(rival)})`}`;

export async function withServer(measure) {
  const server = await startServer(reply("PONG"));
  await measure(server, loopchat(server.url), aichat(server.url));
  await server.close();
}

export const start = () =>
  withServer(async (server, own, rival) => {
    const programs = [bareNode(), own, loopchat(server.url, ["--model", "mock"]), rival];
    const [bare, plain, flags, other] = await sample(
      61,
      ...programs.map((program) => program && (() => using(program, ({ startMs }) => startMs))),
    );
    const against = (value) => `${ms(value)}, ${(value / bare).toFixed(2)} x bare Node (${ms(bare)})`;
    report(
      "start to prompt, no flags",
      against(plain) + (other ? `; aichat ${ms(other)}` : ""),
      "1.25 x",
      plain <= 1.25 * bare,
    );
    report("start to prompt, with flags", against(flags), "2.2 x", flags <= 2.2 * bare);
  });

const timeReply = (program, pattern, prepare) =>
  program &&
  (() =>
    using(program, async (terminal) => {
      prepare?.();
      await terminal.time("hi", /i/);
      await pause(1000);
      return terminal.time("\r", pattern);
    }));

export const firstReply = () =>
  withServer(async (_, own, rival) => {
    const [ours, theirs] = await sample(9, timeReply(own, /PONG/), timeReply(rival, /PONG/));
    report(
      "Enter to first reply, a second after start",
      beside(ours, theirs),
      "faster than aichat",
      theirs && ours < theirs,
    );
  });

export const chunks = () =>
  withServer(async (server, own, rival) => {
    const serve = (count) => {
      const words = Array.from({ length: count }, (_, index) =>
        sse(chunk({ content: index % 12 === 11 ? "word\n" : "word " })),
      );
      const body = words.join("") + sse(chunk({ content: "\nFINISHED\n" }), chunk({}, "stop"), "[DONE]");
      return () => {
        server.handlers = [(response) => response.writeHead(200, { "content-type": "text/event-stream" }).end(body)];
      };
    };
    const [few, many] = [serve(20_000), serve(200_000)];
    const end = /FINISHED/;
    const [ours, theirs, tenfold] = await sample(
      5,
      timeReply(own, end, few),
      timeReply(rival, end, few),
      timeReply(own, end, many),
    );
    report("20,000 streamed chunks", beside(ours, theirs), "no slower than aichat", theirs && ours <= theirs);
    report(
      "200,000 streamed chunks",
      `${ms(tenfold)}, ${(tenfold / ours).toFixed(1)} x`,
      "about 10 x",
      tenfold < 12 * ours,
    );
  });

export const memory = () =>
  withServer(async (_, own) => {
    const idle = (program, keys, pattern) => () =>
      using(program, async (terminal) => {
        await terminal.time(keys, pattern);
        await pause(2000);
        return Number(/VmRSS:\s*(\d+)/.exec(terminal.proc("status"))[1]) / 1024;
      });
    // Only a model on another machine has a list price, so a plugin loads the list in its place.
    const plugin = join(home, "prices.mjs");
    const load = `createRequire(${JSON.stringify(resolve("dist/cli.cjs"))})("@pydantic/genai-prices")`;
    writeFileSync(
      plugin,
      `import { createRequire } from "node:module"; export default () => ${load}.calcPrice({ input_tokens: 1 }, "gpt-4o");`,
    );
    const remote = { ...own, extraEnv: { ...own.extraEnv, LOOPCHAT_PLUGIN: plugin } };
    const [bare, ...ours] = await sample(
      5,
      idle(bareNode(), "hi", /hi/),
      idle(own, "hi\r", /tokens/),
      idle(remote, "hi\r", /tokens/),
    );
    for (const [index, what] of ["memory, idle after a turn", "the same, with the price list loaded"].entries()) {
      const result = `${ours[index].toFixed(0)} MB, ${(ours[index] / bare).toFixed(2)} x bare Node (${bare.toFixed(0)} MB)`;
      report(what, result, "1.8 x", ours[index] <= 1.8 * bare);
    }
  });

export const cancel = () =>
  withServer(async (server, own) => {
    const phases = [
      ["a sleep", "/loop 1h /status", /Next iteration/, reply("")],
      ["a stream", "/loop 1h hi", /partial/, hang(chunk({ content: "partial" }))],
      ["a retry wait", "/loop 1h hi", /retrying/, refuse(429, {}, { "retry-after": "30" })],
      ["a child", "/loop 1h /run trap '' TERM; echo $((6*7))x; sleep 3", /42x/, reply("")],
    ];
    for (const [phase, line, reached, handler] of phases) {
      server.handlers = [handler];
      const [taken] = await sample(5, () =>
        using(own, async (terminal) => {
          await terminal.time(`${line}\r`, reached);
          await pause(200);
          return terminal.time("\x03", /cancelled.*> /s);
        }),
      );
      report(`Ctrl+C to prompt, in ${phase}`, ms(taken), "50 ms", taken < 50);
    }
  });

export async function cpuMsDuring(durationMs, terminal) {
  const threads = () => readdirSync(`/proc/${terminal.pid}/task`);
  const cpuMs = () =>
    threads().reduce((sum, id) => sum + Number.parseInt(terminal.proc(`task/${id}/schedstat`), 10), 0) / 1e6;
  const before = cpuMs();
  await pause(durationMs);
  return cpuMs() - before;
}

/** With BASELINE set to the `dist/cli.cjs` of another build, that is measured at the same time, under the same load. */
export const quietWatch = () =>
  withServer(async (_, own) => {
    const perLook = (program) =>
      using(program, async (terminal) => {
        await terminal.time("/loop --bg 200ms --notify --watch 'echo up' how?\r".repeat(10), /\[10 loops\]/);
        await pause(3000);
        return (await cpuMsDuring(10_000, terminal)) / 500;
      });
    const { BASELINE } = process.env;
    const baseline = BASELINE && { ...own, args: [resolve(BASELINE)] };
    const rounds = [];
    for (let round = 0; round < 7; round++)
      rounds.push(await Promise.all([perLook(own), baseline && perLook(baseline)]));
    const [mine, other] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
    const result = `${mine.toFixed(2)} ms${other ? ` (baseline ${other.toFixed(2)} ms)` : ""}`;
    report(
      "CPU for each look of a quiet watch",
      result,
      "within 5% of the last release",
      other && mine <= 1.05 * other,
    );
  });

export const idleCpu = () =>
  withServer((_, own) =>
    using(own, async (terminal) => {
      await terminal.time("/loop --bg 1h /status\r".repeat(50), /\[50 loops\]/);
      await pause(10_000);
      const percent = ((await cpuMsDuring(20_000, terminal)) / 20_000) * 100;
      report("CPU while 50 loops wait", `${percent.toFixed(2)}%`, "0.5%", percent < 0.5);
    }),
  );
