import fc from "fast-check";
import { expect, test } from "vitest";
import { ClippedText, clip } from "../../../src/system/text/clip.ts";
import { escapeInvisible, PlainTextCleaner, plainText } from "../../../src/system/text/plain-text.ts";
import { SecretFilter } from "../../../src/system/text/secret.ts";
import { decodeText, readLines } from "../../../src/system/text/text-file.ts";
import { cuts, split } from "../../support/chunks.ts";
import { chat, SAVED_AS } from "../../support/session.ts";

test("escape sequences are dropped whole, wherever the chunks split them", () => {
  const text =
    "a\x1b]0;title\x07b\x1b]52;c;aGk=\x1b\\c\x1b[2J\x1b[31md\x9b1Ae\x1bc\x1bPq\x1b\\f\x07\x08\r\ng\r\x1b[0m\n\th";
  expect(plainText(text)).toBe("abcdef\ng\n\th");
  fc.assert(
    fc.property(cuts, (sizes) => {
      const stream = new PlainTextCleaner();
      expect(
        split(text, sizes)
          .map((piece) => stream.push(piece))
          .join(""),
      ).toBe("abcdef\ng\n\th");
    }),
  );
});

test("no control character survives", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: fc.constantFrom(..."\x1b[]P\\0;m\x07\x9b\x9d\r\n\0a") })), (pieces) => {
      const stream = new PlainTextCleaner();
      expect(pieces.map((piece) => stream.push(piece)).join("")).not.toMatch(/[\0-\x08\x0b-\x1f\x7f-\x9f]/);
    }),
  );
});

test("an unfinished title hides only the rest of its line", () => {
  expect(plainText("a\x1b]0;never ends\nb")).toBe("a\nb");
});

test("hidden characters are spelled out for an approval", () => {
  expect(escapeInvisible("ls\r\x1b[2K\u202e\n x")).toBe("ls\\r\\x1b[2K\\u{202e}\\n x");
});

test("clipping keeps the head and the tail, within the limit, on character boundaries", () => {
  const clipped = clip(`start${"漢".repeat(5000)}end`, 1000);
  expect(clipped).toMatch(/^start漢+\n\[.*\]\n漢+end$/);
  expect(Buffer.byteLength(clipped)).toBeLessThanOrEqual(1000);

  const collected = new ClippedText();
  for (let line = 0; line < 100_000; line++) collected.push(`line ${line}\n`);
  expect(`${collected}`).toMatch(/^line 0\n.*left out.*line 99999\n$/s);
  expect(Buffer.byteLength(`${collected}`)).toBeLessThanOrEqual(65_536);
});

test.each(Object.entries(SAVED_AS))("text saved as %s reads the same, whole or byte by byte", async (_, save) => {
  const bytes = save("café\n\n5 €\n");
  expect(decodeText(bytes).trimEnd()).toBe("café\n\n5 €");
  const lines = [];
  const chunks = [bytes.subarray(0, 2), ...[...bytes.subarray(2)].map((byte) => Buffer.from([byte]))];
  for await (const line of readLines(chunks, 100)) lines.push(line);
  expect(lines).toEqual(["café", "", "5 €"]);
});

test("one stray byte in data becomes U+FFFD", () => {
  expect(decodeText(Buffer.concat([Buffer.from("日本語\n"), Buffer.from([0xe9, 0x0a])]))).toBe("日本語\n\ufffd\n");
});

test("a key split across chunks is hidden, and other text is kept", () => {
  fc.assert(
    fc.property(cuts, (sizes) => {
      const filter = new SecretFilter("sk-0123456789");
      const pieces = split("asks sk-01x, sk-0123456789 and sk-0123", sizes).map((piece) => filter.push(piece));
      expect(pieces.join("") + filter.flush()).toMatch(/^asks sk-01x, (s|sk|sk-)?\[key\] and sk-0123$/);
    }),
  );
});

test.each([
  ["❌ upload: disk is full ✅", 1, 0, /^\ufffd+ upload: disk is full ✅$/],
  ["❌ upload: disk is full ✅", 0, 1, /^❌ upload: disk is full \ufffd$/],
  ["❌ upload: disk is full", 1, 0, /^\ufffd+ upload: disk is full$/],
  ["σφάλμα", 1, 0, /^\ufffdφάλμα$/],
  ["خطأ", 0, 1, /^خط\ufffd$/],
  ["café é", 0, 1, /^café \ufffd$/],
])("%s, less %i bytes at its start and %i at its end, loses one character", (text, start, end, expected) => {
  expect(plainText(decodeText(Buffer.from(text).subarray(start, -end || undefined)))).toMatch(expected);
});

test("a byte-order mark hides no line from ^, in a first file or a later one", async () => {
  const t = await chat();
  t.write("log", "\ufeffERROR a\n");
  for (const command of ["cat log", "echo ok; cat log"])
    expect(await t.run(`/loop 1ms --fail-on ^ERROR --follow '${command}'`)).toMatchObject({ cause: "fail_on" });
});

test.each(["\x90", "\x98", "\x9b", "\x9d", "\x9e", "\x9f"])("a stray %j costs one character", (stray) => {
  const text = `â${stray} FATAL â${stray}FATAL`;
  expect(plainText(text)).toBe("â FATAL âFATAL");
  expect(new PlainTextCleaner().push(text)).toBe("â FATAL âFATAL");
});
