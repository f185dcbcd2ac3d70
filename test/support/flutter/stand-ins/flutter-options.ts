import { type ParseArgsConfig, parseArgs } from "node:util";
import { fail } from "./stand-in.ts";

type Options = NonNullable<ParseArgsConfig["options"]>;

const flags = (...names: string[]): Options =>
  Object.fromEntries(names.map((name) => [name, { type: "boolean" }]));
const value = (name: string, short?: string): Options => ({
  [name]: { type: "string", multiple: true, ...(short && { short }) },
});

const GLOBAL = {
  ...flags("suppress-analytics", "no-version-check", "no-color", "verbose", "quiet", "help"),
  ...value("device-id", "d"),
  ...value("local-web-sdk"),
};
const DEFINES = value("dart-define", "D");
const APP = { ...DEFINES, ...value("target", "t"), ...flags("debug", "profile", "release") };
const EXTRA = value("extra-gen-snapshot-options");
const ICONS = flags("no-tree-shake-icons");
const SYMBOLS = { ...EXTRA, ...ICONS, ...flags("obfuscate"), ...value("split-debug-info") };
const AOT = { ...APP, ...SYMBOLS };
const FLAVOR = value("flavor");
const STARTER = value("frontend-server-starter-path");
const GRADLE = value("android-project-arg", "P");
const CONFIG_ONLY = flags("config-only");

/** A part of each command's options in Flutter 3.44. No command takes one here that it rejects there. */
const COMMANDS: Record<string, Options> = {
  "pub get": flags("offline", "no-example", "enforce-lockfile"),
  "gen-l10n": {},
  run: { ...APP, ...FLAVOR, ...GRADLE, ...STARTER, ...EXTRA, ...flags("wasm") },
  test: {
    ...DEFINES,
    ...FLAVOR,
    ...STARTER,
    ...value("platform"),
    ...value("file-reporter"),
    ...value("coverage-path"),
    ...value("concurrency", "j"),
    ...flags("coverage", "wasm"),
  },
  drive: { ...APP, ...FLAVOR, ...GRADLE },
  attach: { ...DEFINES, ...value("target", "t") },
  assemble: {
    ...value("define", "d"),
    ...value("DartDefines"),
    ...value("ExtraGenSnapshotOptions"),
    ...value("output"),
    ...value("depfile"),
  },
  "build apk": { ...AOT, ...FLAVOR, ...GRADLE, ...CONFIG_ONLY },
  "build appbundle": { ...AOT, ...FLAVOR, ...GRADLE },
  "build aar": { ...DEFINES, ...SYMBOLS, ...FLAVOR, ...GRADLE },
  "build ios": { ...AOT, ...FLAVOR, ...CONFIG_ONLY },
  "build ipa": { ...AOT, ...FLAVOR },
  "build macos": { ...AOT, ...FLAVOR, ...CONFIG_ONLY },
  "build linux": { ...AOT, ...CONFIG_ONLY },
  "build windows": { ...AOT, ...CONFIG_ONLY },
  "build web": {
    ...APP,
    ...ICONS,
    ...value("build-name"),
    ...value("build-number"),
    ...value("output", "o"),
    ...value("optimization-level", "O"),
    ...value("web-define"),
    ...flags("wasm", "no-wasm-dry-run", "no-web-resources-cdn", "minify-js", "minify-wasm"),
  },
  "build bundle": APP,
  "build ios-framework": {
    ...DEFINES,
    ...SYMBOLS,
    ...FLAVOR,
    ...value("dart-define-from-file"),
    ...flags("no-debug", "no-profile", "no-release"),
  },
};

export interface FlutterCommand {
  name: string;
  rest: string[];
  has(flag: string): boolean;
  all(option: string): string[];
  last(option: string): string | undefined;
}

/** As in the real tool, a command's own options count only after its name, and a usage error ends with 64. */
export function parseFlutter(args: string[]): FlutterCommand {
  const words = parseArgs({ args, options: GLOBAL, strict: false, tokens: true }).tokens.filter(
    (token) => token.kind === "positional",
  );
  const count = ["build", "pub"].includes(words[0]?.value) ? 2 : 1;
  const name = words
    .slice(0, count)
    .map((word) => word.value)
    .join(" ");
  if (!COMMANDS[name]) fail(`Could not find a command named "${name}".`, 64);
  const end = words[count - 1].index + 1;
  try {
    const before = parseArgs({ args: args.slice(0, end), options: GLOBAL, allowPositionals: true });
    // The first option with a letter gets it, so assemble's -d is its own.
    const options = { ...COMMANDS[name], ...GLOBAL };
    const after = parseArgs({ args: args.slice(end), options, allowPositionals: true });
    const values = { ...before.values, ...after.values };
    const all = (option: string): string[] => values[option] ?? [];
    return {
      name,
      rest: after.positionals,
      has: (flag) => flag in values,
      all,
      last: (option) => all(option).at(-1),
    };
  } catch (error) {
    fail(`Could not find an option: ${error.message}`, 64);
  }
}
