import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createSession } from "../dist/index.cjs";
import { reply, startServer } from "../test/support/server.ts";
import { env, home, report } from "./harness.ts";

export async function punctuality() {
  const session = createSession({ cwd: home, env });
  const starts = [];
  session.subscribe(({ type }) => type === "iteration_start" && starts.push(performance.now()));
  await session.run("/loop 100ms --count 100 /run true");
  await session.dispose();
  const off = starts[99] - starts[0] - 9900;
  report("the 100th start of a 100ms loop", `${off.toFixed(1)} ms from its slot`, "20 ms", Math.abs(off) < 20);
}

const TICKS = 480;
const status = (version) =>
  Array.from(
    { length: 50 },
    (_, job) => `job ${job}`.padEnd(30) + (job < version ? "completed\n" : "running  \n"),
  ).join("");

/** Both sides are shown the same 2 KB status. The side that prompts on every tick has it in its prompt. */
async function spend(line) {
  const server = await startServer(reply("Some jobs are still running; nothing needs you."));
  const session = createSession({ baseUrl: server.url, model: "mock", cwd: home, env });
  const cancel = new AbortController();
  let ticks = 0;
  const update = () => writeFileSync(join(home, "status.txt"), status(Math.floor(ticks / (TICKS / 6))));
  update();
  session.subscribe(({ type }) => {
    if (type !== "iteration_end") return;
    if (++ticks === TICKS) cancel.abort();
    else update();
  });
  await session.run(line, { signal: cancel.signal });
  await Promise.all([session.dispose(), server.close()]);
  return {
    calls: server.requests.length,
    bytes: Buffer.byteLength(server.requests.map((body) => JSON.stringify(body)).join("")),
  };
}

export async function watching() {
  const watched = await spend("/loop 1ms --watch 'cat status.txt' do I need to act?");
  const always = await spend(`/loop 1ms --for 1h --budget 100m --context last do I need to act?\n${status(0)}`);
  const factor = always.bytes / watched.bytes;
  const kb = ({ bytes }) => `${(bytes / 1000).toFixed(0)} KB`;
  report(
    "480 iterations of a 2 KB status that changes 5 times",
    `${watched.calls} model calls and ${kb(watched)} against ${always.calls} and ${kb(always)}: ${factor.toFixed(0)} x fewer bytes`,
    "6 calls, 50 x",
    watched.calls === 6 && factor >= 50,
  );
}
