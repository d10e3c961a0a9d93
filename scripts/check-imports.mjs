// Imports run one way through the layers; docs/architecture.md says why.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ORDER = ["cli", "index", "repl", "session", "api", "commands", "loop", "chat", "package-files", "system"];
const layerOf = (path) => path.split("/")[0].replace(/\.[jt]s$/, "");

function isAllowed(file, target, isType) {
  const [from, to] = [layerOf(file), layerOf(target)];
  if (from === to) return true;
  if (from === "terminal") return to === "system" || (target === "chat/events.js" && isType);
  if (to === "terminal") return from === "cli";
  return ORDER.includes(from) && ORDER.indexOf(from) < ORDER.indexOf(to);
}

for (const file of readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  const source = readFileSync(join("src", file), "utf8");
  const complain = (what) => {
    console.error(`src/${file} ${what}`);
    process.exitCode = 1;
  };
  for (const [, type, path] of source.matchAll(/\b(?:import|export)( type)?(?:\(| (?:[^;"]* from )?)"(\.[^"]+)"/g)) {
    if (!isAllowed(file, join(dirname(file), path), Boolean(type))) complain(`must not import ${path}`);
  }
  if (!["cli", "terminal"].includes(layerOf(file)) && /process\.(std(in|out|err)|on\(|exit)|console\./.test(source)) {
    complain("must not touch the terminal or signals");
  }
}
