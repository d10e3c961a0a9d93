import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { hasProc } from "../../../src/system/process/proc.ts";
import { listFromPs, ProcessTree } from "../../../src/system/process/process-tree.ts";
import { chat, isAlive } from "../../support/session.ts";

const IN_A_NEW_GROUP = "timeout 300 sh -c 'trap \"\" TERM; echo $$; sleep 300'";

// A new group whose parent has gone is known only by its session, which only /proc gives.
test.each([
  `/run ${IN_A_NEW_GROUP}; true`,
  ...(hasProc() ? [`/run (${IN_A_NEW_GROUP} &); sleep 300`] : []),
  `/run setsid -w ${IN_A_NEW_GROUP}`,
])("cancelling %s ends every descendant", async (line) => {
  const t = await chat();
  const cancel = new AbortController();
  t.on("output", () => cancel.abort());
  await t.run(line, cancel);
  await expect.poll(() => isAlive(t.texts("output")[0])).toBe(false);
});

test.runIf(hasProc())("a job in a group of its own ends with its iteration, or else with the session", async () => {
  const t = await chat();
  const job = (name) => `/run ${IN_A_NEW_GROUP} >${name} 2>&1 & until test -s ${name}; do sleep 0.01; done`;
  await t.run(job("typed"));
  await t.run(`/loop 1s --count 1 ${job("looped")}`);
  await expect.poll(() => isAlive(t.read("looped"))).toBe(false);
  expect(isAlive(t.read("typed"))).toBe(true);
  await t.session.dispose();
  await expect.poll(() => isAlive(t.read("typed"))).toBe(false);
});

test("without /proc, descendants are found through ps", async () => {
  const child = spawn("sh", ["-c", `${IN_A_NEW_GROUP}; true`], { detached: true });
  const [pid] = await once(child.stdout, "data");
  new ProcessTree(child.pid, listFromPs).signal("SIGKILL");
  await expect.poll(() => isAlive(`${pid}`)).toBe(false);
});
