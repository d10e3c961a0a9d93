import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { statOf } from "../../../src/system/process/proc.ts";

test("a live process has a parent, and one that has gone has no facts", () => {
  expect(statOf(process.pid)).toMatchObject({ parent: process.ppid, isZombie: false });
  expect(statOf(spawnSync("true").pid)).toBeUndefined();
});
