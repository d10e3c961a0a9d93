// Drives the last build under other versions of Node: the oldest of each line that `engines` admits, and the newest.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const micromamba = (...args) =>
  execFileSync("micromamba", [...args, "-c", "conda-forge"], { encoding: "utf8", maxBuffer: 1 << 26 });

const lineOf = (version) => Number.parseInt(version, 10);

/** What conda-forge has of a range like `^20.19.0` or `>=24`, oldest first. */
function versionsIn(range) {
  const least = range.replace(/^\D+/, "");
  const ceiling = range.startsWith("^") ? `,<${lineOf(least) + 1}` : "";
  const { result } = JSON.parse(micromamba("search", "--json", `nodejs>=${least}${ceiling}`));
  if (result.pkgs.length === 0) console.log(`skipping Node ${range}: conda-forge has none for this machine`);
  return result.pkgs.map(({ version }) => version).sort(new Intl.Collator("en", { numeric: true }).compare);
}

function chooseVersions() {
  const { engines } = JSON.parse(readFileSync("package.json", "utf8"));
  const all = engines.node.split(" || ").flatMap(versionsIn);
  const oldest = all.filter((version, at) => lineOf(version) !== lineOf(all[at - 1]));
  return new Set([...oldest, all.at(-1)]);
}

if (spawnSync("micromamba", ["--version"]).error) {
  console.log("skipping the other versions of Node: they need micromamba");
  process.exit(0);
}

const folder = mkdtempSync(join(tmpdir(), "loopchat-nodes-"));
try {
  const nodes = [];
  for (const version of chooseVersions()) {
    console.log(`fetching Node ${version}`);
    micromamba("create", "-q", "-y", "-p", join(folder, version), `nodejs=${version}`);
    nodes.push(join(folder, version, "bin/node"));
  }
  const env = { ...process.env, NODES_TO_TEST: nodes.join(delimiter) };
  const vitest = spawnSync("vitest", ["run", "--project", "nodes", "--reporter", "verbose"], { env, stdio: "inherit" });
  process.exitCode = vitest.status ?? 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
