import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { findConfigFile } from "../../config/load.ts";
import { UsageError } from "../../diagnostics/diagnostic.ts";
import { findUp } from "../../project/paths.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { printJson } from "../render/json.ts";
import { showPath } from "../render/text.ts";

/** It changes nothing until a line is switched on. */
const TEMPLATE = `import { defineConfig } from "dart-build";

// Every key is optional. Paths count from this file.
export default defineConfig({
  // entry: "bin/main.dart",
  // targets: ["ios-arm64", "android-arm64"],
  // defines: { API_URL: "https://api.example.com" },
  // obfuscate: true,
  // splitDebugInfo: "build/symbols",
  plugins: [
    // "compress",
    // ["replace-calls", { from: "dart:core#print", to: null }],
  ],
});
`;

export function register(program: Command): void {
  addOutputFlags(program.command("init").description("write a config beside the pubspec")).action(init);
}

function init({ json }: OutputFlags): void {
  const dir = findUp("pubspec.yaml", process.cwd()) ?? process.cwd();
  const existing = findConfigFile(dir);
  if (existing && dirname(existing) === dir) {
    throw new UsageError({
      code: "config-exists",
      message: `This project has a config already: ${showPath(existing)}`,
      hint: "Edit it, or remove it first.",
    });
  }
  const file = join(dir, "dart-build.config.ts");
  writeFileSync(file, TEMPLATE, { flag: "wx" });
  if (json) printJson({ ok: true, file });
  else process.stdout.write(`Wrote ${showPath(file)}. Build with: dart-build release\n`);
}
