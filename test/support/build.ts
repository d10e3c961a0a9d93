import { execFileSync } from "node:child_process";

/** Tests of the program run the built one. */
export default function build() {
  execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
}
