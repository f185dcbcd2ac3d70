import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { Argument, type Command } from "commander";
import { optionsFrom } from "../../hosts/embedding/flutter-settings.ts";
import { mirror } from "../../hosts/embedding/mirror.ts";
import { findTarget } from "../../targets/index.ts";
import { MODES, type Mode } from "../../targets/target.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { printJson } from "../render/json.ts";
import { reportedBuild } from "../reported-build.ts";

interface GradleFlags extends OutputFlags {
  readonly out: string;
  readonly intermediates: string;
  readonly compress?: boolean;
}

/** The other half of `resources/gradle/dart-build.gradle`. The two ship together, so this is not for users. */
export function register(program: Command): void {
  const command = program
    .command("gradle", { hidden: true })
    .addArgument(new Argument("<mode>").choices(MODES))
    .argument("<targets...>")
    .requiredOption("--out <dir>", "the build's own output folder")
    .requiredOption("--intermediates <dir>", "where Flutter's task would leave its outputs")
    .option("--compress", "compress the snapshot's data");
  addOutputFlags(command).action(async (mode: Mode, targets: string[], flags: GradleFlags) => {
    const { env } = process;
    const options = optionsFrom(env, process.cwd(), env.FLAVOR || undefined);
    const result = await reportedBuild(
      { ...options, mode, targets, out: flags.out, compress: flags.compress },
      flags,
    );
    install(result.targets[0]?.directory as string, targets, resolve(flags.intermediates));
    if (flags.json) printJson(result);
  });
}

/** Flutter's later tasks rename `<abi>/app.so` to `libapp.so`, and take the other libraries from `native_assets`. */
function install(built: string, targets: readonly string[], intermediates: string): void {
  mirror(join(built, "flutter_assets"), join(intermediates, "flutter_assets"));
  rmSync(join(intermediates, "native_assets"), { recursive: true, force: true });
  for (const target of targets) {
    const library = join(built, findTarget(target, true).layout?.library as string);
    const abi = basename(dirname(library));
    rmSync(join(intermediates, abi), { recursive: true, force: true });
    for (const name of existsSync(dirname(library)) ? readdirSync(dirname(library)) : []) {
      const place =
        name === basename(library) ? join(abi, "app.so") : join("native_assets/jniLibs/lib", abi, name);
      mirror(join(dirname(library), name), join(intermediates, place));
    }
  }
}
