import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findConfigFile } from "../config/load.ts";
import { findWorkspaceRoot, isInFlutterProject } from "../dart/project/project.ts";
import { readPubspec } from "../dart/project/pubspec.ts";
import { membersOf } from "../dart/project/workspace.ts";
import { loadAppConfig } from "../flutter/app-config.ts";
import { applyEdits, type Edit, planWiring, platformsOf } from "../flutter/wiring/index.ts";
import { type Diagnostic, UsageError } from "../system/diagnostics/diagnostic.ts";
import { findUp, isFile } from "../system/files/paths.ts";
import { isRecord } from "../system/records.ts";
import { writeEditorTypes } from "./editor-types.ts";

export interface InitOptions {
  readonly compress?: boolean;
  /** Edit the native projects without asking. */
  readonly wire?: boolean;
  readonly undo?: boolean;
  readonly dryRun?: boolean;
  /** Write only what an editor needs. */
  readonly types?: boolean;
}

/** The person who runs `init`. */
export interface InitDialogue {
  showConfig(file: string, plugins: readonly string[], buildCommand: string): void;
  showEdits(edits: readonly Edit[]): void;
  confirm(): Promise<boolean>;
}

export interface InitReport {
  readonly ok: boolean;
  /** The config, and the plugins that were switched on in a new one. */
  readonly file: string | undefined;
  readonly plugins: readonly string[];
  /** Only in a Flutter app with native projects. */
  readonly wiring?: { readonly applied: boolean; readonly files: readonly string[] };
  readonly diagnostics?: readonly Diagnostic[];
}

/** Gives the package a config, and offers to wire a Flutter app's native projects in, or takes that back. */
export async function init(cwd: string, options: InitOptions, user: InitDialogue): Promise<InitReport> {
  const { compress, wire, undo, dryRun } = options;
  const root = findUp("pubspec.yaml", cwd) ?? cwd;
  if (options.types) {
    const file = findConfigFile(root);
    if (!dryRun) writeEditorTypes(file ? dirname(file) : root);
    return { ok: true, file, plugins: [] };
  }
  const isFlutter = isInFlutterProject(root);
  const isApp = isFlutter && platformsOf(root).length > 0;
  if (!isApp && (wire || undo)) {
    throw new UsageError({
      code: "option-invalid",
      message: `${root} is not a Flutter app with a folder such as android, ios or web.`,
      hint: "Run this in the app's folder. A plain Dart package needs no wiring.",
    });
  }
  let file = findConfigFile(root);
  let plugins: string[] = [];
  // An app keeps the config that it is built with now, even one in a folder above it.
  const keepsConfig = isApp && file && (!compress || (await loadAppConfig(root, "release")).compress);
  if (!undo && !keepsConfig) {
    if (file && (isApp || dirname(file) === root)) throw configExists(file, compress);
    file = join(root, "dart-build.config.ts");
    plugins = [...(usesBuildRunner(root) ? ["build-runner"] : []), ...(compress ? ["compress"] : [])];
    const desktops = compress && isApp ? platformsOf(root).filter((name) => /linux|windows/.test(name)) : [];
    if (!dryRun) {
      writeFileSync(file, template(plugins, isFlutter, desktops), { flag: "wx" });
      writeEditorTypes(root);
    }
    const release = membersOf(root).length > 1 ? "release --all" : "release";
    user.showConfig(file, plugins, isFlutter ? "flutter build <platform>" : release);
  }
  if (!isApp) return { ok: true, file, plugins };

  const { edits, problems } = planWiring(root, undo ? "undo" : "wire");
  if (edits.length > 0) user.showEdits(edits);
  const applied = edits.length > 0 && !dryRun && Boolean(wire || undo || (await user.confirm()));
  if (applied) applyEdits(root, edits);
  const ok = problems.length === 0 || !(wire || undo || applied);
  return {
    ok,
    file,
    plugins,
    wiring: { applied, files: edits.map((edit) => edit.file) },
    diagnostics: problems.map((problem) => ({ ...problem, severity: ok ? "warning" : "error" })),
  };
}

function configExists(file: string, compress = false): UsageError {
  return new UsageError({
    code: "config-exists",
    message: `This project has a config already: ${file}`,
    hint: compress ? "Put compress: true in it, and leave out --compress." : "Edit it, or remove it first.",
  });
}

/** Whether it is listed by this package, a member below it, a member that one of those depends on, or the workspace's root. */
function usesBuildRunner(root: string): boolean {
  if (!isFile(join(root, "pubspec.yaml"))) return false;
  const top = findWorkspaceRoot(root, readPubspec(join(root, "pubspec.yaml")));
  const pubspecs = new Map(
    [...membersOf(top), ...membersOf(root)].map((member) => [
      member,
      readPubspec(join(member, "pubspec.yaml")),
    ]),
  );
  const lists = (member: string, name: string): boolean => {
    const { dependencies, dev_dependencies } = pubspecs.get(member)?.document ?? {};
    return [dependencies, dev_dependencies].some((section) => isRecord(section) && name in section);
  };
  const needed = new Set(membersOf(root));
  for (const member of needed)
    for (const [other, { name }] of pubspecs) if (lists(member, name)) needed.add(other);
  return [...needed, top].some((member) => lists(member, "build_runner"));
}

const DEFINES = 'defines: { API_URL: "https://api.example.com" }';
const FLUTTER_KEYS = [DEFINES, "obfuscate: true"];
const DART_KEYS = [
  'entry: "bin/main.dart"',
  'targets: ["ios-arm64", "android-arm64"]',
  DEFINES,
  "obfuscate: true",
  'splitDebugInfo: "build/symbols"',
];

/** Only what the project needs is switched on. */
function template(plugins: readonly string[], isFlutter: boolean, uncompressed: readonly string[]): string {
  const ignored = uncompressed.map((platform) => `"compress:${platform}"`).join(", ");
  return [
    'import { defineConfig } from "dart-build";',
    "",
    "// Every key is optional. Paths count from this file.",
    "export default defineConfig({",
    ...(isFlutter ? FLUTTER_KEYS : DART_KEYS).map((key) => `  // ${key},`),
    ...(ignored ? ["  // Flutter cannot load a compressed app there.", `  allowIgnored: [${ignored}],`] : []),
    "  plugins: [",
    ...plugins.map((name) => `    "${name}",`),
    ...(plugins.includes("compress") ? [] : ['    // "compress",']),
    '    // ["replace-calls", { from: "dart:core#print", to: null }],',
    "  ],",
    "});",
    "",
  ].join("\n");
}
