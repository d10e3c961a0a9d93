import { readdirSync, renameSync, utimesSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { CLI, program } from "../../support/program.ts";

const withoutProc = (env) =>
  program([], { NODE_OPTIONS: `--require "${resolve("test/support/no-proc.cjs")}"`, ...env });

test("without /proc, a loop that the shell runs with & is not stopped, and one without & has the keyboard", async () => {
  const p = await withoutProc({ PS1: "shell$ " });
  const term = await p.terminal({ file: "/bin/sh", args: ["-i"], ready: "shell$" });
  const loopchat = `'${process.execPath}' '${CLI}'`;
  term.type(`${loopchat} '/loop 1ms --count 2 /run true' & wait $!; echo status $?\r`);
  await term.shows(/Loop finished after 2\/2.*status 0/s);
  term.type(`${loopchat} '/loop 1h /run true'\r`);
  await term.shows("Esc or Ctrl+C stops");
});

/** Starts a loop under --state, and returns its process once it holds the lock. */
async function holdLock(p) {
  const holder = p.start(["--state", "state", "/loop 1h /run echo up"]);
  await expect.poll(() => holder.seen.stdout).toContain("\nup\n");
  const dir = join(p.cwd, "state");
  const name = readdirSync(dir).find((file) => file.endsWith(".lock"));
  return { ...holder, lock: join(dir, name) };
}

const ONCE = ["--state", "state", "/loop 1h --count 1 /run echo up"];

test("without /proc, a running loop's lock holds, in any time zone and language", async () => {
  const p = await withoutProc({ TZ: "Asia/Tokyo" });
  const { child } = await holdLock(p);
  Object.assign(p.env, { TZ: "America/Chicago", LC_ALL: "de_DE.UTF-8" });
  expect((await p.run(ONCE)).stderr).toContain(`process ${child.pid}`);
});

test.each([
  ["has its start time", (name) => name],
  ["has none, as from an earlier release", (name) => name.replace(/\d+\.lock$/, "0.lock")],
])("without /proc, a lock that %s does not hold once another process has its id", async (_, rename) => {
  const p = await withoutProc();
  const { child, ended, lock } = await holdLock(p);
  child.kill("SIGKILL");
  await ended;
  const reused = rename(
    lock.replace(/-\d+(?=-\d+\.lock$)/, `-${process.ppid}`).replace(/\d+(?=\.lock$)/, (at) => at - 999),
  );
  renameSync(lock, reused);
  utimesSync(reused, 0, Date.now() / 1000 - 60);
  expect(await p.run(ONCE)).toMatchObject({ status: 0 });
});

test("without /proc, the lock of an earlier release holds for as long as its process touches it", async () => {
  const p = await withoutProc();
  const { child, ended, lock } = await holdLock(p);
  child.kill("SIGKILL");
  await ended;
  const old = lock.replace(/\d+-\d+\.lock$/, `${process.ppid}-0.lock`);
  renameSync(lock, old);
  const second = p.start(ONCE);
  await expect.poll(() => second.seen.stdout + second.seen.stderr).toMatch(/waiting/i);
  utimesSync(old, new Date(), new Date());
  expect(await second.ended).toMatchObject({ stderr: expect.stringContaining("already running") });
});

test("with neither /proc nor ps, a loop that has ended can be started again", async () => {
  const p = await withoutProc({ PATH: "/nowhere" });
  const { stdout } = await p.run(["--state", "state"], "/loop 1h --count 1 /status\n".repeat(2));
  expect(stdout.match(/\[loop 1\/1\]/g)).toHaveLength(2);
});
