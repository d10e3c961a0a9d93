import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { NotifyCommand } from "../../src/cli/notify-command.ts";
import { openSession } from "../../src/session.ts";
import { Children } from "../../src/system/process/children.ts";
import { sleepInterruptible } from "../../src/system/time/sleep.ts";
import { advance, onFakeClock, SECOND, useFakeClock } from "../support/clock.ts";
import { CLI, program } from "../support/program.ts";
import { hang, reply } from "../support/server.ts";
import { chat, isAlive, withoutHeads, workspace } from "../support/session.ts";

const COUNTING = "/loop 1ms --count 4 --notify /run echo x >> n; wc -l < n";

test("each notification reaches the command in order, the last one too, though each takes time", async () => {
  const p = await program();
  const { status } = await p.run(["--notify-command", "sleep 0.1; cat >> told", COUNTING]);
  expect(status).toBe(0);
  expect(withoutHeads(p.read("told"))).toMatch(/^2\n3\n4 · Loop finished.*\n$/);
});

test("the text is on standard input only, and the key is not in the environment", async () => {
  const p = await program([], { OPENAI_API_KEY: "sk-test-1234567890" });
  p.write("text", "$(touch ran); `touch ran`");
  await p.run([
    "--notify-command",
    'cat > told; echo "$* $OPENAI_API_KEY" > rest',
    "/loop 1ms --count 1 --notify /run cat text",
  ]);
  expect(withoutHeads(p.read("told"))).toContain("$(touch ran); `touch ran`");
  expect({ rest: p.read("rest").trim(), ran: existsSync(join(p.cwd, "ran")) }).toEqual({ rest: "", ran: false });
});

test("a failure is retried, then warned of, and goes again with the next notification", async () => {
  const p = await program();
  const command = "echo >> tries; [ $(wc -l < tries) -gt 3 ] || { echo no route; exit 7; }; cat >> told";
  const { status, stderr } = await p.run(["--notify-command", command, COUNTING]);
  expect(withoutHeads(p.read("told"))).toMatch(/^2 \| .*: 3 \| .*: 4 · Loop finished.*\n$/);
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringMatching(/exit status 7: no route.*: 2/) });
});

test.each([
  ["--count 1 --notify /run true", 1],
  ["--until-ok --notify /run true", 0],
  ["--count 1 --until-ok --notify /run false", 3],
])("with a notification left undelivered, /loop %s exits %i", async (args, expected) => {
  const p = await program();
  const { status, stderr } = await p.run(["--notify-command", "false", `/loop 1ms ${args}`]);
  expect({ status, stderr }).toEqual({ status: expected, stderr: expect.stringContaining("never delivered") });
});

/** Rings three times, and leaves. Each try of the command takes `tryMs` on a fake clock. */
async function leaving(tryMs) {
  const { cwd, env } = workspace();
  const opened = openSession({ cwd, env }, { finishDeliveries: () => command.finish() });
  const command = new NotifyCommand("send", opened);
  const seen = { delivered: 0, warnings: [], hasLeft: false };
  useFakeClock();
  vi.spyOn(Children.prototype, "run").mockImplementation(async (_, { signal }) => {
    await sleepInterruptible(tryMs, signal);
    signal.throwIfAborted();
    seen.delivered++;
    return 0;
  });
  opened.session.subscribe(({ type, text }) => void (type === "notice" && seen.warnings.push(text)));
  for (const text of ["one", "two", "three"]) opened.ctx.emit({ type: "notification", text });
  void opened.session.dispose().then(() => Object.assign(seen, { hasLeft: true }));
  return seen;
}

test("leaving waits for as long as a slow command succeeds", async () => {
  const seen = await leaving(19 * SECOND);
  for (let second = 0; second < 60; second++) await advance(SECOND);
  expect(seen).toEqual({ delivered: 3, warnings: [], hasLeft: true });
});

test("leaving gives up on a command that hangs, and says so", async () => {
  const seen = await leaving(Infinity);
  await advance(21 * SECOND);
  expect(seen).toEqual({
    delivered: 0,
    warnings: [expect.stringContaining("3 notification(s) were not")],
    hasLeft: true,
  });
});

test("a job that the command leaves behind, as mail does, is waited for", async () => {
  const p = await program();
  await p.run([
    "--notify-command",
    "(sleep 0.5; touch sent) >/dev/null 2>&1 &",
    "/loop 1ms --count 1 --notify /status",
  ]);
  expect(existsSync(join(p.cwd, "sent"))).toBe(true);
});

test("a job that the command leaves behind for long is not ended, and does not keep loopchat", async () => {
  const p = await program();
  await p.run(["--notify-command", "sleep 60 >/dev/null 2>&1 & echo $! >job", "/loop 1ms --count 1 --notify /status"]);
  expect(isAlive(p.read("job"))).toBe(true);
  process.kill(Number(p.read("job")));
});

test("a loop that would never notify gets a hint, and a blank command is refused", async () => {
  const p = await program();
  const hinted = await p.run(["--notify-command", "cat", "/loop 1ms --count 1 /status"]);
  expect(hinted.stdout + hinted.stderr).toContain("loop 1 has no --notify");
  expect(await p.run(["--notify-command", " ", "/status"])).toMatchObject({ status: 2 });
});

test.each([
  ["--count 2 --watch 'echo x >> n; wc -l < n'", /^1 → 2 · Loop finished/],
  ["--until-ok /run echo up", /^up · Loop finished/],
])("the command is enough for /loop %s to notify", async (args, expected) => {
  const p = await program();
  await p.run(["--notify-command", "cat >> told", `/loop 1ms ${args}`]);
  expect(withoutHeads(p.read("told"))).toMatch(expected);
});

test("the command does not turn --notify-if into --notify", async () => {
  const p = await program();
  const line = "/loop 1ms --count 3 --follow 'while echo a; do sleep 0.2; done' --notify-if serious";
  await p.run(["--notify-command", "cat >> told", line]);
  expect(p.read("told").match(/^.*Hello.*$/gm)).toEqual([expect.stringContaining("Loop finished")]);
});

test("the command still runs when the working directory has been deleted", async () => {
  const p = await program();
  const line = `/loop 1ms --count 2 --watch 'rmdir ${p.cwd}'`;
  await p.run(["--notify-command", "cat >> ~/told", line]);
  expect(readFileSync(join(p.home, "told"), "utf8")).toMatch(/working directory .* has been deleted/);
});

test("on SIGHUP the command hears which loops have stopped, even if it takes longer than a signal allows", async () => {
  const p = await program();
  p.write("loops", "/loop 1h --name shop --watch true\n/loop 1h --name blog --watch false\n/loop 1h /status\n");
  const { child, seen, ended } = p.start(["--notify-command", "sleep 3.5; cat >> told", "/loop load loops"]);
  await expect.poll(() => seen.stdout).toContain("as loop 3");
  child.kill("SIGHUP");
  expect(await ended).toMatchObject({ status: 129 });
  expect(p.read("told")).toMatch(/^shop \+ blog, \d\d:\d\d: stopped, because the terminal was closed\n$/);
});

test("on SIGHUP a change that waits for the model is told first", async () => {
  const p = await program([reply("Fine."), hang()]);
  const line = "/loop 200ms --watch 'cat site; echo 502 > site' what changed?";
  p.write("site", "200\n");
  const { child, ended } = p.start(["--notify-command", "cat >> told", line]);
  await p.server.received(2);
  child.kill("SIGHUP");
  await ended;
  expect(withoutHeads(p.read("told"))).toBe("200 → 502\nstopped, because the terminal was closed\n");
});

test.each(["--bg", ""])("closing the window of a session with a %s watch tells the command", async (option) => {
  const p = await program();
  const term = await p.terminal({ args: [CLI, "--notify-command", "cat >> told"] });
  term.type(`/loop ${option} 1h --name shop --watch 'echo look$((1+1))'\r`);
  await term.shows("look2");
  term.closeWindow();
  await expect.poll(() => isAlive(term.pid)).toBe(false);
  expect(p.read("told")).toMatch(/^shop, .*the terminal was closed\n$/);
});

test("a closed window is told even if its shell passes on no SIGHUP", async () => {
  const p = await program();
  const script = `trap "" HUP; "$0" "$1" --notify-command 'cat >> told'; touch ended`;
  const term = await p.terminal({ file: "/bin/sh", args: ["-c", script, process.execPath, CLI] });
  term.type("/loop --bg 1h --name shop --watch 'echo look$((1+1))'\r");
  await term.shows("look2");
  term.closeWindow();
  await expect.poll(() => existsSync(join(p.cwd, "ended"))).toBe(true);
  expect(p.read("told")).toMatch(/^shop, .*the terminal was closed\n$/);
});

test("a plugin's async listener gets its last notification out", async () => {
  const p = await program();
  p.write(
    "hook.mjs",
    `import { appendFileSync } from "node:fs";
    import { setTimeout } from "node:timers/promises";
    let tries = 0;
    export default (session) => session.subscribe(async ({ type, text }) => {
      if (type !== "notification") return;
      await setTimeout(200);
      if (tries++ === 0) throw new Error("the hook is down");
      appendFileSync("told", text + "\\n");
    });`,
  );
  const { stderr } = await p.run(["--plugin", "hook.mjs", COUNTING]);
  expect(withoutHeads(p.read("told"))).toMatch(/^2\b.*3.*finished/s);
  expect(stderr).toContain("the hook is down");
});

test("a listener that rejects every event is kept, and its warnings cause no endless cycle", async () => {
  const t = await chat();
  let heard = 0;
  t.session.subscribe(() => Promise.reject(new Error(`no ${heard++ > 100}`)));
  for (const text of ["one", "two"]) {
    t.session.notice(text);
    await new Promise(setImmediate);
  }
  expect({ heard, notices: t.texts("notice") }).toEqual({
    heard: 3,
    notices: ["one", "an event listener failed: no false", "two"],
  });
});

test("a listener that disposes of the session does not wait for itself, and one that hangs is given up", async () => {
  const own = await onFakeClock();
  const disposed = new Promise((resolve) => own.session.subscribe(async () => resolve(await own.session.dispose())));
  own.session.notice("bye");
  await disposed;

  const t = await onFakeClock();
  t.session.subscribe(() => new Promise(() => {}));
  t.session.notice("bye");
  let isDisposed = false;
  void t.session.dispose().then(() => {
    isDisposed = true;
  });
  await advance(4 * SECOND);
  expect(isDisposed).toBe(false);
  await advance(2 * SECOND);
  expect(isDisposed).toBe(true);
});
