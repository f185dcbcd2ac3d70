import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type BuildOptions, build } from "../../builds.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import { DEPFILE, renderDepfile } from "../../system/files/depfile.ts";
import { checkDestination } from "../../system/files/destination.ts";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import { mirror } from "../mirror.ts";
import { type FlutterSettings, optionsFrom } from "../settings.ts";
import { bundleEngine, type Engine } from "./engine.ts";
import { flavorOf, type XcodeSettings } from "./settings.ts";

export type XcodeOptions = Pick<
  BuildOptions,
  "compress" | "compression" | "allowNewUuid" | "optimize" | "config" | "depfile" | "signal" | "onEvent"
>;

/** What Flutter's "Run Script" phase does. Its later phase embeds the frameworks from where this leaves them. */
export async function buildForXcode(
  xcode: XcodeSettings,
  env: FlutterSettings,
  { depfile, ...flags }: XcodeOptions,
): Promise<void> {
  const { mode, products } = xcode;
  if (env.ACTION === "install" && mode !== "release") {
    const diagnostic = {
      code: "archive-not-release",
      severity: "warning",
      message: `This archive is being built in ${mode} mode.`,
      hint: 'Archive a Release configuration, or set FLUTTER_BUILD_MODE to "release".',
    } as const;
    flags.onEvent?.({ type: "diagnostic", diagnostic });
  }
  const derived = env.DERIVED_FILE_DIR || products;
  const options = optionsFrom(env, xcode.projectRoot, flavorOf(env, xcode.sourceRoot));
  if (depfile) checkDestination(depfile, DEPFILE);
  const engines: Engine[] = [];
  const result = await build({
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
  });

  const [engine] = engines as [Engine];
  const built = result.targets[0]?.directory as string;
  const names = ["App.framework", "App.framework.dSYM", "native_assets", basename(engine.framework)];
  const outputs = [
    ...names.flatMap((name) => mirror(join(built, name), join(products, name))),
    // The engine's dSYM has hundreds of megabytes, so it is compared by size and time only.
    ...mirror(engine.dsym, join(products, basename(engine.dsym)), true),
  ];

  // Xcode may take a folder that holds its own products for a cycle.
  const inputs = result.inputs.filter(isFile);
  writeAtomically(
    depfile ? checkDestination(depfile, DEPFILE, inputs) : join(derived, "dart-build.d"),
    renderDepfile([join(products, "App.framework/App")], inputs),
  );
  // A macOS project decides by these lists whether the phase must run.
  const lists = join(xcode.sourceRoot, "Flutter/ephemeral");
  if (xcode.macos && existsSync(lists)) {
    writeList(join(lists, "FlutterInputs.xcfilelist"), inputs);
    writeList(join(lists, "FlutterOutputs.xcfilelist"), outputs);
  }
}

/** Xcode plans the build again whenever one of these is written. */
function writeList(path: string, files: readonly string[]): void {
  const text = files.map((file) => `${file}\n`).join("");
  if (!isFile(path) || readText(path) !== text) writeAtomically(path, text);
}
