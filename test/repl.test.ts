import { expect, test, vi } from "vitest";
import { runRepl } from "../src/repl.ts";
import { chat } from "./support/session.ts";

test("a script waits for a reader that has stalled", async () => {
  let catchUp;
  const drained = vi
    .fn()
    .mockReturnValueOnce(undefined)
    .mockReturnValueOnce(new Promise((resolve) => (catchUp = resolve)));
  const t = await chat([], {}, { drained });
  const script = runRepl({ ctx: t.ctx, run: ({ text }) => t.run(text) }, [{ text: "one" }, { text: "two" }]);
  await t.seen("turn_end");
  // Long enough for the next line to begin, if nothing held it.
  await new Promise((resolve) => setImmediate(resolve));
  await t.run("meanwhile");
  catchUp();
  await script;
  expect(t.of("turn_start").map(({ prompt }) => prompt)).toEqual(["one", "meanwhile", "two"]);
});
