import fc from "fast-check";
import { expect, test } from "vitest";
import { PARSERS } from "./support/parsers.ts";

test.each(Object.entries(PARSERS))("no text crashes the parser of %s", (_, { pieces, parse }) => {
  const piece = fc.oneof(
    { weight: 9, arbitrary: fc.constantFrom(...pieces) },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 2 }) },
  );
  const texts = fc.array(piece, { maxLength: 60, size: "max" }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(texts, (text) => void expect(() => parse(text)).not.toThrow()),
    { numRuns: 1000 },
  );
});
