import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Command, Option } from "commander";
import { findConfigFile } from "../../config/load.ts";
import { UsageError } from "../../diagnostics/diagnostic.ts";
import { surveyApp } from "../../hosts/survey.ts";
import { nativePlatforms } from "../../hosts/wiring/index.ts";
import { isRecord } from "../../project/documents.ts";
import { findUp, isFile } from "../../project/paths.ts";
import { isInFlutterProject } from "../../project/project.ts";
import { readYamlFile } from "../../project/yaml-file.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { offerWiring, type WiringFlags } from "../offer-wiring.ts";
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
  plugins: [${plugins.map((name) => `\n    "${name}",`).join("")}${plugins.includes("compress") ? "" : '\n    // "compress",'}
    // ["replace-calls", { from: "dart:core#print", to: null }],
  ],
});
`;

type InitFlags = OutputFlags & WiringFlags & { readonly compress?: boolean };

export function register(program: Command): void {
  const command = program
    .command("init")
    .description("write a config beside the pubspec, and offer to wire a Flutter app in")
    .option("--compress", "switch compression on in the new config")
    .option("--wire", "edit a Flutter app's native projects without asking")
    .addOption(new Option("--undo", "take those edits back").conflicts(["wire", "compress"]))
    .option("--dry-run", "show what would change, and write nothing");
  addOutputFlags(command).action(init);
}

async function init(flags: InitFlags): Promise<void> {
  const dir = findUp("pubspec.yaml", process.cwd()) ?? process.cwd();
  const isApp = nativePlatforms(dir).length > 0 && isInFlutterProject(dir);
  if (!isApp && (flags.wire || flags.undo)) {
    throw new UsageError({
      code: "option-invalid",
      message: `${showPath(dir)} is not a Flutter app with a folder such as android or ios.`,
      hint: "Run this in the app's folder. A plain Dart package needs no wiring.",
    });
  }
  const existing = findConfigFile(dir);
  // An app keeps the config that it is built with now, even one in a folder above it.
  const keepsConfig =
    isApp && existing !== undefined && (!flags.compress || (await surveyApp(dir, "release")).compress);
  const config =
    flags.undo || keepsConfig ? { file: existing, plugins: [] } : writeConfig(dir, existing, isApp, flags);
  const report = isApp ? await offerWiring(dir, flags) : { ok: true };
  if (flags.json) printJson({ ...report, ...config });
}

function writeConfig(
  dir: string,
  existing: string | undefined,
  isApp: boolean,
  { compress, dryRun, json }: InitFlags,
): { file: string; plugins: string[] } {
  if (existing && (isApp || dirname(existing) === dir)) {
    throw new UsageError({
      code: "config-exists",
      message: `This project has a config already: ${showPath(existing)}`,
      hint: compress ? "Put compress: true in it, and leave out --compress." : "Edit it, or remove it first.",
    });
  }
  const file = join(dir, "dart-build.config.ts");
  const generates = usesBuildRunner(join(dir, "pubspec.yaml"));
  const plugins = [...(generates ? ["build-runner"] : []), ...(compress ? ["compress"] : [])];
  if (!dryRun) writeFileSync(file, template(plugins), { flag: "wx" });
  const note = generates ? ", which runs build_runner" : "";
  const next = isApp ? "dart-build flutter build <platform>" : "dart-build release";
  if (!json)
    process.stdout.write(
      `${dryRun ? "Would write" : "Wrote"} ${showPath(file)}${note}. Build with: ${next}\n`,
    );
  return { file, plugins };
}

function usesBuildRunner(pubspec: string): boolean {
  if (!isFile(pubspec)) return false;
  const { dependencies, dev_dependencies } = readYamlFile(pubspec).value;
  return [dependencies, dev_dependencies].some((section) => isRecord(section) && "build_runner" in section);
}
