import { expect, test, vi } from "vitest";
import { inBlocks } from "../../../src/terminal/output/blocks.ts";

test("at most 500 background blocks wait for the foreground", () => {
  const render = vi.fn();
  const take = inBlocks(render);
  take({ type: "command_start" });
  const block = () => {
    for (const type of ["iteration_start", "iteration_end"]) take({ type, loop: 1, background: true });
  };
  for (let count = 0; count < 500; count++) block();
  expect(render).toHaveBeenCalledTimes(1);
  block();
  expect(render).toHaveBeenCalledTimes(1 + 2 * 501);
});
