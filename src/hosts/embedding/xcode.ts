import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { describeStep } from "../../cli/render/reporter.ts";
import { colorsFor, showCommand } from "../../cli/render/text.ts";
import type { BuildOptions } from "../../config/schema.ts";
import type { BuildEvent } from "../../contract/events.ts";
import { runBuild } from "../../core/builder.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { writeAtomically } from "../../files/atomic.ts";
import { renderDepfile } from "../../output/depfile.ts";
import { compressFile } from "../../plugins/compress/index.ts";
import { registry } from "../../plugins/registry.ts";
import { isFile } from "../../project/paths.ts";
import { readText } from "../../project/text.ts";
import { runTool } from "../../toolchain/process.ts";
import { bundleEngine, type Engine } from "./engine.ts";
import { type FlutterSettings, optionsFrom } from "./flutter-settings.ts";
import { mirror } from "./mirror.ts";
import { flavorOf, type XcodeSettings } from "./xcode-settings.ts";

export interface XcodeFlags extends Pick<BuildOptions, "compress" | "config" | "depfile"> {
  readonly verbose?: boolean;
}

/** What Flutter's "Run Script" phase does. Its later phase embeds the frameworks from where this leaves them. */
export async function buildForXcode(
  xcode: XcodeSettings,
  env: FlutterSettings,
  { depfile, verbose, ...flags }: XcodeFlags,
  signal: AbortSignal,
): Promise<void> {
  const { mode, products } = xcode;
  if (env.ACTION === "install" && mode !== "release") {
    printForXcode({
      code: "archive-not-release",
      severity: "warning",
      message: `This archive is being built in ${mode} mode.`,
      hint: 'Archive a Release configuration, or set FLUTTER_BUILD_MODE to "release".',
    });
  }
  const derived = env.DERIVED_FILE_DIR || products;
  const options = optionsFrom(env, xcode.projectRoot, flavorOf(env, xcode.sourceRoot));
  const engines: Engine[] = [];
  const result = await runBuild(
    {
      ...options,
      ...flags,
      mode,
      targets: xcode.targets,
      out: join(derived, "dart-build"),
      sign: xcode.identity,
      plugins: [
        ...(options.plugins ?? []),
        bundleEngine(xcode.architectures, (engine) => engines.push(engine)),
      ],
      signal,
      onEvent: (event) => show(event, verbose || Boolean(env.VERBOSE_SCRIPT_LOGGING)),
    },
    registry,
  );

  const [engine] = engines as [Engine];
  const built = result.targets[0]?.directory as string;
  const names = ["App.framework", "App.framework.dSYM", "native_assets", basename(engine.framework)];
  const outputs = [
    ...names.flatMap((name) => mirror(join(built, name), join(products, name))),
    // Straight from the SDK, and not read again: it has hundreds of megabytes.
    ...mirror(engine.dsym, join(products, basename(engine.dsym)), true),
  ];

  const inputs = result.inputs.filter(existsSync);
  writeAtomically(
    depfile ?? join(derived, "dart-build.d"),
    renderDepfile([join(products, "App.framework/App")], inputs),
  );
  // A macOS project decides by these lists whether the phase must run.
  const lists = join(xcode.sourceRoot, "Flutter/ephemeral");
  if (xcode.macos && existsSync(lists)) {
    writeList(join(lists, "FlutterInputs.xcfilelist"), inputs);
    writeList(join(lists, "FlutterOutputs.xcfilelist"), outputs);
  }
}

/** Compresses the framework that Flutter's phase has just built and signed, and signs it again. */
export async function compressForXcode(
  { mode, products, identity }: XcodeSettings,
  signal: AbortSignal,
): Promise<void> {
  if (mode === "debug") {
    process.stdout.write("A debug build has no snapshot, so nothing is compressed.\n");
    return;
  }
  const framework = join(products, "App.framework");
  const request = { input: framework, output: framework, sign: identity, systemLoader: true };
  const { summary, diagnostics } = await compressFile(request, (call) => runTool(call, signal));
  for (const diagnostic of diagnostics) printForXcode(diagnostic);
  process.stdout.write(`${summary}\n`);
}

/** Xcode plans the build again whenever one of these is written. */
function writeList(path: string, files: readonly string[]): void {
  const text = files.map((file) => `${file}\n`).join("");
  if (!isFile(path) || readText(path) !== text) writeAtomically(path, text);
}

function show(event: BuildEvent, verbose: boolean): void {
  if (event.type === "diagnostic") printForXcode(event.diagnostic);
  if (event.type === "step-end" && !event.failed)
    process.stdout.write(`${describeStep(event.step, colorsFor(process.stdout))}\n`);
  if (event.type === "command" && verbose) process.stdout.write(`$ ${showCommand(event.argv)}\n`);
}

/** Xcode shows a line of the form `/absolute/path:line:column: error: text` in the editor, and its notes under it. */
function printForXcode({ severity, code, message, hint, location }: Diagnostic): void {
  const place = location ? `${[location.file, location.line ?? 1, location.column ?? 1].join(":")}: ` : "";
  const [headline, ...more] = message.split("\n");
  const lines = [
    `${place}${severity === "info" ? "note" : severity}: ${headline} [${code}]`,
    ...[...more, ...(location?.frame?.split("\n") ?? [])].map((line) => `  ${line}`),
    ...(hint ? [`${place}note: ${hint}`] : []),
  ];
  process.stderr.write(`${lines.join("\n")}\n`);
}
