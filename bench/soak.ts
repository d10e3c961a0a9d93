import { getEventListeners } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { createSession } from "../dist/index.cjs";
import { INTERVAL_MS as NIGHT_INTERVAL_MS, stormyNight } from "../test/support/night.ts";
import { callTool, chunk, hang, refuse, reply, sse, startServer, stream } from "../test/support/server.ts";
import { env, home, pause, report } from "./harness.ts";

const ITERATIONS = 10_000;
const INTERVAL_MS = 2;
const FAULTS = [
  refuse(400, { error: { message: "no" } }),
  stream(chunk({}, "stop"), "[DONE]"),
  stream(chunk({ content: "cut" })),
  hang(chunk({ content: "stall" })),
  (response) => response.writeHead(200).end("<html>proxy</html>"),
  (response) =>
    response.writeHead(200).write(sse(chunk({ content: "reset" })), () => setTimeout(() => response.destroy(), 5)),
];

async function footprint(signal) {
  // Long enough for idle connections to close.
  await pause(6000);
  globalThis.gc();
  await pause(100);
  globalThis.gc();
  return {
    heap: process.memoryUsage().heapUsed / 1e6,
    listeners: getEventListeners(signal, "abort").length,
    descriptors: readdirSync("/proc/self/fd").length,
    children: readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").split(" ").filter(Boolean).length,
  };
}

export async function soak() {
  let turns = 0;
  let cancel = new AbortController();
  const server = await startServer((response, { messages }) => {
    server.requests.length = server.headers.length = 0;
    if (messages.at(-1).role === "tool") return reply("checked")(response);
    if (++turns % 247 === 0) return cancel.abort();
    if (turns % 500 === 0) return refuse(503, {})(response);
    if (turns % 10 === 0) return FAULTS[(turns / 10) % FAULTS.length](response);
    return (turns % 10 === 5 ? callTool("run_command", { command: "echo ok" }) : reply(`answer ${turns}`))(response);
  });
  const session = createSession({
    baseUrl: server.url,
    model: "mock",
    cwd: home,
    env,
    approval: "auto",
    idleTimeoutMs: 100,
  });
  // An open panel, and a stream that is followed by a loop which is itself replaced every few seconds.
  const address = new URL(await session.web.open());
  const headers = { authorization: `Bearer ${address.hash.replace("#token=", "")}` };
  get(new URL("/api/events", address), { headers }, (events) => events.resume().on("error", () => {}));
  const follow = async () => {
    await session.loops.start(
      "20ms --for 3s --ignore-noise --follow 'while :; do date +%N | tr 0-9 g-p; sleep 0.01; done'",
    );
    await (await fetch(new URL("/api/view", address), { headers })).json();
  };
  // Two watches of half a megabyte under a timestamp, which must not keep their old looks alive.
  writeFileSync(join(home, "page"), `${"words that never change ".repeat(200)}\n`.repeat(100));
  const watches = [];
  for (const option of ["--ignore-noise", "--ignore-drift"]) {
    watches.push(await session.loops.start(`1s ${option} --watch 'date -Ins; cat page'`));
  }
  const ticks = { ran: 0, failed: 0, cancelled: 0, merged: 0 };
  const run = { first: 0, last: 0, counted: 0 };
  let worstGap = 0;
  session.subscribe((event) => {
    if (event.background) return;
    if (event.type === "iteration_start") {
      run.last = performance.now();
      run.first ||= run.last;
    } else if (event.type === "iteration_end") {
      ticks[event.result]++;
      ticks.merged += event.merged;
      run.counted += 1 + event.merged;
    } else if (event.type === "loop_end") {
      // The ticks that were reported, against the slots that the clock says have passed.
      worstGap = Math.max(worstGap, Math.abs(1 + Math.floor((run.last - run.first) / INTERVAL_MS) - run.counted));
      Object.assign(run, { first: 0, counted: 0 });
    }
  });
  const runUpTo = async (count) => {
    while (ticks.ran + ticks.failed < count) {
      if (cancel.signal.aborted) cancel = new AbortController();
      if (session.loops.list().length === watches.length) await follow();
      await session.run(`/loop ${INTERVAL_MS}ms --count 100 --context last check`, { signal: cancel.signal });
    }
    // A look in progress would count as a child and its descriptors.
    for (const { id } of watches) await session.loops.pause(id);
    const measured = await footprint(cancel.signal);
    for (const { id } of watches) await session.loops.resume(id);
    return measured;
  };
  const [early, late] = [await runUpTo(ITERATIONS / 5), await runUpTo(ITERATIONS)];
  await Promise.all([session.dispose(), server.close()]);

  const tally = Object.entries(ticks).map(([result, count]) => `${count} ${result}`);
  report(
    "soak: iterations",
    `${tally.join(", ")}; at most ${worstGap} off the clock's count in any loop`,
    "all accounted for",
    worstGap <= 2,
  );
  const changes = Object.keys(early).map((name) => `${name} ${+early[name].toFixed(1)} to ${+late[name].toFixed(1)}`);
  const isFlat = Object.keys(early).every((name) => late[name] <= early[name] * (name === "heap" ? 1.1 : 1));
  report("soak: iteration 2,000 to 10,000 (heap in MB)", changes.join(", "), "flat", isFlat);
}

export async function night() {
  const cwd = mkdtempSync(join(home, "night-"));
  const { seen, lines, done, longestGapMs, faults } = await stormyNight(process.env.SEED ?? 2, 1000, { cwd, env });
  const counts = Object.entries(faults).map(([name, found]) => `${found.length} ${name}`);
  const what = `eight loops, through ${done.kills} kills, ${done.removals} removals of their folder, and ${done.endpointSwitches + done.channelSwitches} switches of the endpoint and the channel`;
  const isMet = Object.values(faults).every((found) => found.length === 0);
  report(what, `${seen} changes and ${lines} lines seen: ${counts.join(", ")}`, "no fault", isMet);
  if (!isMet) console.error(faults);

  const { look, request } = longestGapMs;
  const gaps = `${Math.round(look)} ms between commands, ${Math.round(request)} ms between requests`;
  report(
    `the longest wait of a healthy ${NIGHT_INTERVAL_MS}ms loop in that night`,
    gaps,
    "1 s, 3 s",
    look < 1000 && request < 3000,
  );
}
