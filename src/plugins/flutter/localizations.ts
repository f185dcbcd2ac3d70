import { copyFileSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Build } from "../../core/build.ts";
import { readYamlFile } from "../../dart/project/yaml-file.ts";
import type { FlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { letClockTick, updateFiles } from "../../system/files/generated-files.ts";

/** The paths in `l10n.yaml`. Flutter checks its other keys, and these if they are not text. */
interface Settings {
  readonly arbDir: string;
  readonly outputDir: string;
  readonly outputName: string;
  readonly headerFile: string | undefined;
  readonly untranslatedFile: string | undefined;
}

interface Generated {
  /** By name, in the output folder. */
  readonly sources: Record<string, HashedFile>;
  readonly untranslated: HashedFile | undefined;
}

/** Like Flutter's build, runs `flutter gen-l10n` if there is an `l10n.yaml`. A hit restores what that wrote. */
export async function generateLocalizations(build: Build, sdk: FlutterSdk, asked: boolean): Promise<void> {
  const { root } = build.project;
  const config = join(root, "l10n.yaml");
  build.track(config);
  if (!existsSync(config)) return;
  if (!asked) {
    throw new BuildError({
      code: "l10n-not-enabled",
      message: "There is an l10n.yaml, and the pubspec does not turn code generation on.",
      hint: 'Add "generate: true" under "flutter" in the pubspec, or remove l10n.yaml.',
      location: { file: join(root, "pubspec.yaml") },
    });
  }

  const settings = readSettings(config, root);
  const { arbDir, outputDir, headerFile, untranslatedFile } = settings;
  build.track(arbDir);
  const optional = (path: string | undefined): HashedFile | undefined =>
    path && existsSync(path) ? build.file(path) : undefined;
  const messageFiles = (): string[] => namesIn(arbDir).filter((name) => name.endsWith(".arb"));
  const messages = messageFiles();
  const generated = await build.step<Generated>({
    name: "gen-l10n",
    supportsDryRun: true,
    inputs: {
      "the Flutter SDK": [sdk.release, build.file(sdk.executable)],
      "l10n.yaml": build.file(config),
      "the messages": Object.fromEntries(messages.map((name) => [name, optional(join(arbDir, name))])),
      "the header": optional(headerFile),
      // These decide the line ends and the formatter's style.
      "the pubspec": build.file(join(root, "pubspec.yaml")),
      "the analysis options": optional(join(root, "analysis_options.yaml")),
    },
    async run(step) {
      const before = generatedCandidates(settings);
      const { exitCode, stdout, stderr } = await step.exec({
        tool: "flutter",
        command: sdk.executable,
        launchArgs: ["--suppress-analytics", "--no-version-check"],
        args: ["gen-l10n"],
        cwd: root,
        spawnsChildren: true,
        allowFailure: true,
      });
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
      // The generator also reads a file that has appeared since the inputs were listed.
      step.discovered(messageFiles().flatMap((name) => (messages.includes(name) ? [] : join(arbDir, name))));
      await letClockTick();
      const keep = (path: string, name: string): HashedFile => {
        copyFileSync(path, step.path(name));
        return step.output(name);
      };
      // Only what this run wrote: a file of the user's with a like name must never be restored over their edits.
      const written = [...generatedCandidates(settings)].filter(([name, time]) => before.get(name) !== time);
      return {
        sources: Object.fromEntries(
          written.map(([name]) => [name, keep(join(outputDir, name), `out/${name}`)]),
        ),
        untranslated:
          untranslatedFile && existsSync(untranslatedFile)
            ? keep(untranslatedFile, "untranslated")
            : undefined,
      };
    },
  });

  if (build.options.dryRun) return;
  const files = Object.entries(generated.sources).map(
    ([name, file]) => [join(outputDir, basename(name)), file] as const,
  );
  if (untranslatedFile && generated.untranslated) files.push([untranslatedFile, generated.untranslated]);
  await updateFiles(files.map(([path, file]) => [path, readFileSync(file.path)]));
  for (const [path] of files) build.wrote(path);
}

function readSettings(config: string, root: string): Settings {
  const { value } = readYamlFile(config);
  const text = (key: string): string | undefined =>
    (typeof value[key] === "string" && value[key]) || undefined;
  const path = (key: string, base: string): string | undefined => {
    const given = text(key);
    return given && resolve(base, given);
  };
  const arbDir = path("arb-dir", root) ?? join(root, "lib", "l10n");
  const output = resolve(
    path("output-dir", root) ?? arbDir,
    text("output-localization-file") ?? "app_localizations.dart",
  );
  return {
    arbDir,
    outputDir: dirname(output),
    outputName: basename(output),
    headerFile: path("header-file", arbDir),
    untranslatedFile: path("untranslated-messages-file", root),
  };
}

/** When each file was last written that is named as the generator names its own: `name.dart`, `name_<locale>.dart`. */
function generatedCandidates({ outputDir, outputName }: Settings): Map<string, number | undefined> {
  const [stem = ""] = outputName.split(".");
  const extension = outputName.slice(stem.length);
  return new Map(
    namesIn(outputDir)
      .filter((name) => name === outputName || (name.startsWith(`${stem}_`) && name.endsWith(extension)))
      .map((name) => [name, statSync(join(outputDir, name), { throwIfNoEntry: false })?.ctimeMs]),
  );
}

function namesIn(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder).sort() : [];
}
