import fc from "fast-check";
import { expect, test } from "vitest";
import { awaitsCommand } from "../../../src/commands/typing/unfinished.ts";
import { commandOf } from "../../../src/system/text/words.ts";
import { Pastes } from "../../../src/terminal/input/paste.ts";

test("a recalled message is sent as it was", () => {
  const piece = fc.constantFrom("a", " ", "\n", "↵", "/run ", "/loop 1s ", "word ".repeat(90));
  const start = fc.constantFrom("why ", "\n", "/run echo\n", "/loop 1s \n");
  const property = fc.property(start, fc.array(piece, { maxLength: 12 }), (first, pieces) => {
    const pastes = new Pastes();
    const message = first + pieces.join("");
    const draft = pastes.refold(message);
    expect(draft).not.toContain("\n");
    const sent = pastes.unfold(draft, awaitsCommand);
    expect(commandOf(sent)).toEqual(commandOf(message));
    // A prompt goes without the line breaks at its start.
    expect(sent.replace(/^\n+/, "")).toBe(message.replace(/^\n+/, ""));
  });
  fc.assert(property, { numRuns: 300 });
});

test("a pasted ↵ stays a character, and is not a line break", () => {
  const pastes = new Pastes();
  expect(pastes.unfold(`press ${pastes.fold("↵")}`, awaitsCommand)).toBe("press ↵");
});

test("a long line is recalled whole, with no marker", () => {
  const line = "word ".repeat(400);
  expect(new Pastes().refold(line)).toBe(line);
});

test("a short paste of one line is text, and a long one a marker", () => {
  const pastes = new Pastes();
  expect([pastes.fold("ls -l\n"), pastes.fold("x".repeat(801))]).toEqual(["ls -l", "[paste #1: 801 characters]"]);
});
