import { expect, test } from "vitest";
import { parseLoopArgs } from "../../../src/loop/parse/line.ts";
import { loopSpec } from "../../../src/loop/parse/spec.ts";
import { defaultNameOf } from "../../../src/loop/wording/name.ts";
import { chat, workspace } from "../../support/session.ts";

function nameOf(config) {
  const place = workspace();
  place.write("logs/app.log", "");
  place.write("~!touch x", "");
  return defaultNameOf({ ...loopSpec({ body: "what changed?" }), kind: "model", ...config }, place);
}

test.each([
  ["curl -fsS -m 10 https://shop.test/health", "curl shop.test"],
  ['curl -s -o /dev/null -w "%{http_code}" localhost:8000', "curl localhost:8000"],
  ["curl -sI shop.test/health | head -1", "curl shop.test"],
  ["curl 'http://[::1]:8000/'", "curl [::1]:8000"],
  ["timeout 5 redis-cli -h cache llen jobs", "redis-cli cache"],
  ["redis-cli info stats", "redis-cli info"],
  ["kubectl get pods -n shop", "kubectl get pods"],
  ["gh run view 123", "gh run view 123"],
  ["systemctl is-active nginx", "systemctl is-active nginx"],
  ["ssh deploy@web1.shop.test uptime", "ssh web1.shop.test"],
  ["tail -n 0 -F logs/app.log logs/missing", "tail logs/app.log"],
  ["set -o pipefail; cd logs && du -s .", "du logs"],
  ['[ "$(redis-cli llen jobs)" -gt 1000 ]', "redis-cli llen"],
  ["[ -s logs/app.log ]", "logs/app.log"],
  ["[ -s '~!touch x' ]", "touch x"],
  ["echo $((1 + 1))", "what changed?"],
])("a watch of %s is called %s", (command, name) => {
  expect(nameOf({ watch: [command] })).toBe(name);
});

test.each([
  ["psql postgres://app:hunter@db/shop -c 'select 1'", "psql db"],
  ["psql postgres://app:hun@ter@db", "psql db"],
  ["psql postgres://app:123/456@db", "psql"],
  ["PGPASSWORD=hunter psql -h db", "psql db"],
  ["redis-cli -a hunter ping", "redis-cli"],
  ["redis-cli ping -a hun.ter", "redis-cli ping"],
  ["redis-cli auth hunter", "redis-cli auth"],
  ["mysql -phunter -e status", "mysql"],
  ["curl -u first.last:1234 https://shop.test", "curl shop.test"],
  ["curl -su first.last:1234 shop.test", "curl shop.test"],
  ["curl -H 'Authorization: Bearer hunter' 'https://shop.test/hunter?token=hunter'", "curl shop.test"],
  ["curl 'https://shop.test?mail=a@hunter'", "curl"],
  ["echo hun.ter | sudo -S smartctl -H", "smartctl"],
  ["mysql <<< hunter", "mysql"],
  ["./check.sh hunter", "check.sh"],
  ["unlock 1234", "unlock"],
  ["unlock 'hunter'", "unlock"],
  ["grep hunter logs/app.log", "grep logs/app.log"],
])("the name of %s has no password: %s", (command, name) => {
  expect(nameOf({ watch: [command] })).toBe(name);
});

test.each([
  [{ watch: ["git status", "git status", "df -h ."] }, "git status + df"],
  [{ follow: "docker logs web -f" }, "docker logs web"],
  [{ kind: "program", body: "/run npm test -- --token hunter" }, "npm test"],
  [{ kind: "program", body: "/git status" }, "git status"],
  [{ kind: "program", body: "/run echo hunter" }, "echo"],
  [{ body: "~!touch x" }, "touch x"],
  [{ body: "is the deploy of the shop done, and did it go well?" }, "is the deploy of the shop done, and did…"],
])("a loop of %j is called %j", (config, name) => {
  expect(nameOf(config)).toBe(name);
});

test("--name shows in /loops and in a background header, and /loop save keeps it", async () => {
  const t = await chat();
  await t.run("/loop --bg 1h --name 'the\tshop ' /run echo hello");
  expect((await t.seen("iteration_start")).text).toMatch(/ · the shop$/);
  expect((await t.run("/loops")).text).toMatch(/\n {3}the shop/);
  await t.run("/loop save kept");
  expect(t.read("kept")).toContain("--name 'the shop'");
  expect(t.session.loops.list()).toMatchObject([{ name: "the shop" }]);
});

test.each([
  ["'~!touch x'", /cannot start with ~/],
  ["'\x1b[1m'", /needs a value/],
  ["x".repeat(81), /at most 80/],
])("--name %j is refused", (value, error) => {
  expect(() => parseLoopArgs(`1m --name ${value} hi`)).toThrow(error);
});
