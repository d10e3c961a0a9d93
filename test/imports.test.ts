import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { workspace } from "./support/session.ts";

test("the import check refuses a circle, even of types", () => {
  const { cwd, write } = workspace();
  write("chat/a.ts", 'import type { B } from "./b.js";');
  write("chat/b.ts", 'import { a } from "./a.js";');
  const { status, stderr } = spawnSync(process.execPath, ["scripts/check-imports.mjs", cwd], { encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringContaining("chat/a.ts imports itself, through chat/b.ts")]);
});

test("the import check lets messages/ import nothing from above, not even a type", () => {
  const { cwd, write } = workspace();
  write("messages/a.ts", 'import type { B } from "../loop/b.js";');
  const { status, stderr } = spawnSync(process.execPath, ["scripts/check-imports.mjs", cwd], { encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining("messages/a.ts must not import") });
});

test.each([
  ["run", "core", 0],
  ["core", "run", 1],
  ["watch", "follow", 1],
  ["unlisted", "core", 1],
])("in loop/, an import from %s/ of %s/ gives the import check status %i", (from, to, expected) => {
  const { cwd, write } = workspace();
  write(`loop/${from}/a.ts`, `import type { B } from "../${to}/b.js";`);
  expect(spawnSync(process.execPath, ["scripts/check-imports.mjs", cwd]).status).toBe(expected);
});
