import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/constants.ts";
import { sdks } from "./sdks.ts";
import { unmet } from "./systems.ts";

const node = (script: string, ...args: string[]) =>
  execFileSync(process.execPath, [join(root, script), ...args], { stdio: "inherit" });

/** The tests and the benchmark run the bundled CLI, as users do, on real SDKs. */
export default function setUp() {
  node("node_modules/jiti/lib/jiti-cli.mjs", join(root, "scripts/bundle.ts"));
  for (const { version, dart } of sdks) if (!existsSync(dart)) node("dist/cli.js", "sdk", "install", version);
  for (const { need, files } of unmet) console.warn(`Skipped ${files.join(", ")}. They need ${need}.`);
}
