import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { findConfigFile } from "../../config/load.ts";
import { UsageError } from "../../diagnostics/diagnostic.ts";
import { isRecord } from "../../project/documents.ts";
import { findUp, isFile } from "../../project/paths.ts";
import { readYamlFile } from "../../project/yaml-file.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { printJson } from "../render/json.ts";
import { showPath } from "../render/text.ts";

/** Only what the project needs is switched on. */
const template = (plugins: readonly string[]): string => `import { defineConfig } from "dart-build";

// Every key is optional. Paths count from this file.
export default defineConfig({
  // entry: "bin/main.dart",
  // targets: ["ios-arm64", "android-arm64"],
  // defines: { API_URL: "https://api.example.com" },
  // obfuscate: true,
  // splitDebugInfo: "build/symbols",
  plugins: [${plugins.map((name) => `\n    "${name}",`).join("")}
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
  const plugins = usesBuildRunner(join(dir, "pubspec.yaml")) ? ["build-runner"] : [];
  writeFileSync(file, template(plugins), { flag: "wx" });
  const note = plugins.length > 0 ? ", which runs build_runner" : "";
  if (json) printJson({ ok: true, file, plugins });
  else process.stdout.write(`Wrote ${showPath(file)}${note}. Build with: dart-build release\n`);
}

function usesBuildRunner(pubspec: string): boolean {
  if (!isFile(pubspec)) return false;
  const { dependencies, dev_dependencies } = readYamlFile(pubspec).value;
  return [dependencies, dev_dependencies].some((section) => isRecord(section) && "build_runner" in section);
}
