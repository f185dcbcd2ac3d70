import { basename, dirname, join, resolve } from "node:path";
import type { Build } from "../../core/build.ts";
import { readYamlFile } from "../../dart/project/yaml-file.ts";
import type { Generator } from "../../generators/generator.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { literal, wayFrom } from "../../system/files/globs.ts";
import { isFile } from "../../system/files/paths.ts";
import type { ToolResult } from "../../system/processes/tool.ts";

/** A language code of two or three letters, which a script or a country may follow. */
const LOCALE = "{??,???,??_*,???_*}";

/** Like Flutter's build, runs `flutter gen-l10n` if there is an `l10n.yaml`. */
export function localizationsGenerator(build: Build): Generator | undefined {
  const { root, pubspec } = build.project;
  const config = join(root, "l10n.yaml");
  build.track(config);
  if (!isFile(config)) return undefined;
  if (Object(pubspec?.document.flutter).generate !== true) {
    throw new BuildError({
      code: "l10n-not-enabled",
      message: "There is an l10n.yaml, and the pubspec does not turn code generation on.",
      hint: 'Add "generate: true" under "flutter" in the pubspec, or remove l10n.yaml.',
      location: { file: join(root, "pubspec.yaml") },
    });
  }
  return {
    plugin: "flutter",
    name: "gen-l10n",
    cwd: root,
    command: ["flutter", "gen-l10n"],
    env: {},
    passEnv: [],
    ...readGlobs(config, root),
    incremental: false,
    marker: "\n// ignore_for_file: type=lint",
    onExit: (result) => reportResult(build, config, result),
  };
}

/** From the paths in `l10n.yaml`. Flutter checks its other keys, and these if they are not text. */
function readGlobs(config: string, root: string): Pick<Generator, "inputs" | "outputs"> {
  const { value } = readYamlFile(config);
  const path = (key: string, base: string): string | undefined =>
    typeof value[key] === "string" && value[key] !== "" ? resolve(base, value[key]) : undefined;
  const glob = (file: string): string => literal(wayFrom(root, file) || ".");
  const optional = (file: string | undefined): string[] => (file ? [glob(file)] : []);

  const arbDir = path("arb-dir", root) ?? join(root, "lib", "l10n");
  const outputDir = path("output-dir", root) ?? arbDir;
  const output = path("output-localization-file", outputDir) ?? join(outputDir, "app_localizations.dart");
  const [stem = ""] = basename(output).split(".");
  const extension = basename(output).slice(stem.length);
  return {
    // The pubspec and the analysis options decide the line ends and the formatter's style.
    inputs: [
      ...["l10n.yaml", "pubspec.yaml", "analysis_options.yaml", `${glob(arbDir)}/*.arb`],
      ...optional(path("header-file", arbDir)),
    ],
    outputs: [
      glob(output),
      `${glob(join(dirname(output), stem))}_${LOCALE}${literal(extension)}`,
      ...optional(path("untranslated-messages-file", root)),
    ],
  };
}

function reportResult(build: Build, config: string, { exitCode, stdout, stderr }: ToolResult): void {
  if (exitCode !== 0) {
    throw new BuildError({
      code: "l10n-failed",
      message: `"flutter gen-l10n" failed.\n${stderr.trim() || stdout.trim()}`,
      hint: "Correct l10n.yaml or the .arb file that it names.",
      location: { file: config },
    });
  }
  for (const [message] of stdout.matchAll(/^"\w+": \d+ untranslated message\(s\)\./gm)) {
    build.report({
      code: "l10n-untranslated",
      severity: "info",
      message,
      hint: 'Set "untranslated-messages-file" in l10n.yaml to get a list.',
    });
  }
}
