import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { workspace } from "./support/session.ts";

test("the import check refuses a circle, even of types", () => {
  const { cwd, write } = workspace();
  write("loop/a.ts", 'import type { B } from "./b.js";');
  write("loop/b.ts", 'import { a } from "./a.js";');
  const { status, stderr } = spawnSync(process.execPath, ["scripts/check-imports.mjs", cwd], { encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringContaining("loop/a.ts imports itself, through loop/b.ts")]);
});

test("the import check lets messages/ import nothing from above, not even a type", () => {
  const { cwd, write } = workspace();
  write("messages/a.ts", 'import type { B } from "../loop/b.js";');
  const { status, stderr } = spawnSync(process.execPath, ["scripts/check-imports.mjs", cwd], { encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining("messages/a.ts must not import") });
});
