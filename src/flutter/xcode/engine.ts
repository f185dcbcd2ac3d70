import { readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { BundleEntry } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { isUniversal, joinUniversal, splitUniversal } from "../../snapshot/binary/universal.ts";
import { BuildError, MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { isFile } from "../../system/files/paths.ts";

/** Mach-O's numbers for Xcode's architectures. */
const CPU_TYPES: Readonly<Record<string, number>> = { arm64: 0x0100000c, x86_64: 0x01000007 };

/** Finder's notes, and the lists that Flutter's own signing service leaves behind. */
const LEFTOVERS = [".DS_Store", "entitlements.txt", "without_entitlements.txt", "unsigned_binaries.txt"];

export interface Engine {
  readonly framework: string;
  readonly binary: string;
  /** Only a release engine has one. */
  readonly dsym: string;
}

/** Adds the engine's framework to the bundle, with only these architectures, in time to be signed with it. */
export function bundleEngine(architectures: readonly string[], found: (engine: Engine) => void): Plugin {
  return definePlugin({
    name: "engine",
    apply({ hooks }) {
      hooks.run.tap("engine", (build) => found(findEngine(build)));
      hooks.combine.tapPromise({ name: "engine", stage: Stage.transform }, async (bundles, builds) => {
        const [build] = builds as [Build];
        const { framework, binary } = findEngine(build);
        const thinned = await thin(build.file(binary), architectures, build);
        const entries = listFolder(framework, basename(framework), build).map((entry) =>
          "file" in entry && entry.file.path === binary
            ? { ...entry, file: thinned, executable: true }
            : entry,
        );
        return bundles.map((bundle) => ({ ...bundle, entries: [...bundle.entries, ...entries] }));
      });
    },
  });
}

function findEngine({ target, sdks, mode }: Build): Engine {
  const binary = target.runtime(sdks, mode) ?? "";
  const framework = /^.*\.framework(?=\/)/.exec(binary)?.[0];
  if (framework && isFile(binary))
    return { framework, binary, dsym: join(dirname(framework), "dSYMs", `${basename(framework)}.dSYM`) };
  throw new MissingToolError({
    code: "engine-missing",
    message: `Flutter's ${mode} engine for ${target.name} is not a framework's binary at ${binary}.`,
    hint: `Run "${sdks.flutter?.executable} precache --${target.os}".`,
  });
}

function listFolder(folder: string, as: string, build: Build): BundleEntry[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !LEFTOVERS.includes(name))
    .flatMap((entry): BundleEntry[] => {
      const [source, path] = [join(folder, entry.name), `${as}/${entry.name}`];
      if (entry.isSymbolicLink()) return [{ path, symlink: readlinkSync(source) }];
      return entry.isDirectory() ? listFolder(source, path, build) : [{ path, file: build.file(source) }];
    });
}

function thin(engine: HashedFile, architectures: readonly string[], build: Build): Promise<HashedFile> {
  return build.step({
    name: "thin the engine",
    inputs: { "the engine": engine, architectures },
    run(step) {
      const bytes = readFileSync(engine.path);
      const slices = isUniversal(bytes) ? splitUniversal(bytes) : [bytes];
      const isFor = (slice: Uint8Array, architecture: string): boolean =>
        Buffer.from(slice.subarray(0, 8)).readUInt32LE(4) === CPU_TYPES[architecture];
      const lacking = architectures.filter(
        (architecture) => !slices.some((slice) => isFor(slice, architecture)),
      );
      if (lacking.length > 0) {
        throw new BuildError({
          code: "engine-wrong-architecture",
          message: `${engine.path} has no code for ${lacking.join(" or ")}.`,
          hint: "Take that out of ARCHS, or add it to EXCLUDED_ARCHS.",
        });
      }
      const kept = slices.filter((slice) => architectures.some((architecture) => isFor(slice, architecture)));
      writeFileSync(step.path("engine"), kept.length === slices.length ? bytes : joinUniversal(kept));
      return step.output("engine");
    },
  });
}
