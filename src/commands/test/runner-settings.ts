import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { readYamlFile } from "../../dart/project/yaml-file.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { isRecord } from "../../system/records.ts";

type Fields = Readonly<Record<string, unknown>>;

/** What dart-build must know of the runner's arguments and of `dart_test.yaml`. The runner judges the rest. */
export interface RunnerSettings {
  readonly args: readonly string[];
  /** The configuration file, which need not exist, and those that it includes. */
  readonly files: readonly string[];
  /** Where suites are looked for if no path is given, and the glob for their names. */
  readonly paths: readonly string[];
  readonly filename: string;
  /** The files that the user has the runner write its reports to, by the reporter's name. */
  readonly reports: Readonly<Record<string, string>>;
  /** The runner takes only one `--file-reporter`. */
  readonly hasFileReporter: boolean;
  readonly coveragePath: string | undefined;
  readonly hasConcurrency: boolean;
  readonly failFast: boolean;
  /** False if Flutter is asked for a browser, which runs other code than the kernels that tell what has changed. */
  readonly runsKernels: boolean;
}

const list = (value: unknown): string[] => (Array.isArray(value) ? value.map(String) : []);
export const fields = (value: unknown): Fields => (isRecord(value) ? value : {});

export function readRunnerSettings(
  root: string,
  args: readonly string[],
  isFlutter: boolean,
): RunnerSettings {
  const { values, positionals } = parseArgs({
    args: [...args],
    strict: false,
    options: {
      platform: { type: "string", short: "p", multiple: true },
      compiler: { type: "string", short: "c", multiple: true },
      preset: { type: "string", short: "P", multiple: true },
      configuration: { type: "string" },
      concurrency: { type: "string", short: "j" },
      "file-reporter": { type: "string" },
      "coverage-path": { type: "string" },
      // Declared so that their values are not taken for paths or options.
      name: { type: "string", short: "n" },
      "plain-name": { type: "string", short: "N" },
      tags: { type: "string", short: "t" },
      "exclude-tags": { type: "string", short: "x" },
      reporter: { type: "string", short: "r" },
    },
  });
  const given = (name: string): string[] => list(values[name]).flatMap((value) => value.split(","));
  const unusable = [
    ...otherWaysOf(given("platform"), given("compiler")),
    ...["precompiled", "use-data-isolate-strategy"].flatMap((name) => (name in values ? `--${name}` : [])),
  ];
  if (unusable.length > 0 && !isFlutter) {
    throw new UsageError({
      code: "test-argument-unsupported",
      message: `With ${unusable[0]}, the runner would not load the kernels that dart-build compiles.`,
      hint: 'Run those tests with "dart test", which applies no transforms.',
    });
  }
  const path = positionals.find((word) => /\.dart($|\?)/.test(word));
  if (path) {
    throw new UsageError({
      code: "test-argument-unsupported",
      message: `${path} stands among the runner's arguments, so it would not be compiled.`,
      hint: `Name it before the two dashes: dart-build test ${path} -- ...`,
    });
  }

  const files = [
    resolve(root, typeof values.configuration === "string" ? values.configuration : "dart_test.yaml"),
  ];
  const layers = withPresets(readLayers(files), given("preset"));
  const pick = (key: string): unknown => layers.find((layer) => layer[key] != null)?.[key];
  const unlessGiven = (option: string): string[] => (option in values ? [] : list(pick(`${option}s`)));
  const [otherWay] = isFlutter ? [] : otherWaysOf(unlessGiven("platform"), unlessGiven("compiler"));
  if (otherWay) {
    throw new UsageError({
      code: "test-platform-unsupported",
      message: `This file also asks for ${otherWay}, and dart-build runs tests only as kernels in the VM.`,
      hint: 'Pass "-- --platform vm --compiler kernel", and run the rest with "dart test", which applies no transforms.',
      location: { file: files[0] as string },
    });
  }
  const [, reporter, reportFile] = /^(\w+):(.*)$/s.exec(String(values["file-reporter"])) ?? [];
  const reports = { ...fields(pick("file_reporters")), ...(reporter && { [reporter]: reportFile }) };
  // Flutter finds the suites itself.
  const paths = isFlutter ? [] : list(pick("paths"));
  return {
    args,
    files,
    paths: paths.length > 0 ? paths : ["test"],
    filename: String((!isFlutter && pick("filename")) || "*_test.dart"),
    reports: Object.fromEntries(
      Object.entries(reports).map(([name, file]) => [name, resolve(root, String(file))]),
    ),
    hasFileReporter: "file-reporter" in values,
    coveragePath: "coverage-path" in values ? resolve(root, String(values["coverage-path"])) : undefined,
    hasConcurrency: "concurrency" in values || pick("concurrency") !== undefined,
    runsKernels: given("platform").every((name) => name === "vm" || name === "tester") && !("wasm" in values),
    failFast: "fail-fast" in values,
  };
}

function otherWaysOf(platforms: readonly string[], compilers: readonly string[]): string[] {
  return [
    ...platforms.flatMap((name) => (name === "vm" ? [] : `--platform ${name}`)),
    ...compilers.flatMap((name) => (/^(vm:)?kernel$/.test(name) ? [] : `--compiler ${name}`)),
  ];
}

/** A file beats the one that it includes. Adds each included file to `files`. */
function readLayers(files: string[]): Fields[] {
  const layers: Fields[] = [];
  for (const file of files) {
    if (!isFile(file)) break;
    const { value } = readYamlFile(file);
    layers.push(value);
    const included = typeof value.include === "string" && join(dirname(file), value.include);
    if (included && !files.includes(included)) files.push(included);
  }
  return layers;
}

/** A preset beats the files, and a later preset an earlier one. */
function withPresets(layers: readonly Fields[], chosen: readonly string[]): Fields[] {
  const names = new Set([...layers.flatMap((layer) => list(layer.add_presets)), ...chosen]);
  const presets: Fields[] = [];
  for (const name of names) {
    const found = layers.map((layer) => fields(fields(layer.presets)[name]));
    presets.unshift(...found);
    for (const added of found.flatMap((preset) => list(preset.add_presets))) names.add(added);
  }
  return [...presets, ...layers];
}
