import { expect, test } from "vitest";
import { Shells } from "../../../src/system/process/shell.ts";
import { chat } from "../../support/session.ts";

test.each([
  ["ls /nowhere &>/dev/null || echo failed", "failed"],
  ["[[ ab == a* ]] && echo yes", "yes"],
  ["[ a == a ] && echo yes", "yes"],
  ["n=2; ((n > 3)) || echo small", "small"],
  ["(( 1 )) && ! (( 0 )) && echo yes", "yes"],
  ["echo --exclude={a,b}", "--exclude=a --exclude=b"],
  ["set -o pipefail; false | cat || echo failed", "failed"],
  ["cat <(echo a) - <<< b |& cat", "a\nb"],
  ["echo {1..3} x{a,b}", "1 2 3 xa xb"],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
  ['v=abcd; echo "${v:1:2}"', "bc"],
  [String.raw`echo $'a\x41'`, "aA"],
  ['echo "$(ls /nowhere &>/dev/null || echo failed)"', "failed"],
  ["list=(a b); echo $list", "a"],
  ["echo 'echo hi' > f; source ./f", "hi"],
])("%s means what it does in bash", async (command, output) => {
  const t = await chat();
  expect((await t.run(`/run ${command}`)).text.trim()).toBe(output);
});

test.each([
  String.raw`echo 'a\nb'`,
  "echo '&>' \"[[ {a,b} &> \\$RANDOM\" # &>",
  "sleep 1 & echo started 2>&1 >&2",
  "grep 'done$' f; grep \"x$\" 'f'",
  "jq {a,b} f",
  "UID=1000; echo $UID",
  'echo jsonpath={.a,.b} up{job="a",env="b"}',
  "grep -E a{2,3} f",
  'echo {"a":1,"b":2}',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
  "echo ${v:-x} ${v%/*} $((1 + 2)) source",
  "cat <<END\n[[ x ]]\nEND",
  "find . -exec ls {} +",
  "if true; then (echo a",
])("%j stays with /bin/sh", (command) => {
  expect(new Shells(process.env).for(command)).toBe("/bin/sh");
});

test("without bash, a line that /bin/sh would misread is refused", async () => {
  const t = await chat([], { env: { PATH: "/nowhere" } });
  expect(await t.run("/run false &>/dev/null")).toMatchObject({
    status: "failed",
    error: expect.stringContaining("no bash"),
  });
});
