import { readFileSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import type { Bundle, Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { type Hooks, Stage } from "../../core/hooks.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { BinarySize } from "./binary.ts";
import { sumUp } from "./files.ts";
import type { MappedCode } from "./mapped-code.ts";
import { createReport, type SizeReport, type TargetSize, total, type UnusedFlag } from "./report.ts";

/** The share of machine code that `--optimize size` takes off, on the programs of docs/optimize.md. */
const OPTIMIZE_GAIN = 0.05;

interface Entry {
  readonly path: string;
  readonly file: HashedFile;
  readonly sourceMap?: HashedFile | undefined;
}

/** The size command and the plugin may both ask in one build, and steps are not shared between plugins. */
const measured = new WeakMap<Build, Promise<TargetSize>>();

const unshaken = new WeakMap<Build, Kernel | undefined>();

/** Has each build keep what `measureBuilds` needs. */
export function prepareToMeasure(hooks: Hooks, name: string): void {
  hooks.run.tap(name, (build) => {
    build.wantsSizeProfile ||= !build.options.until;
  });
  hooks.compileKernel.tap({ name, stage: Stage.inspect }, (kernel, build) => {
    unshaken.set(build, kernel);
  });
}

/** The kernel before tree shaking, which still has every import and every constant where the source has it. */
export function unshakenKernel(build: Build): Kernel | undefined {
  return unshaken.get(build) ?? build.kernel;
}

/** For `combine`. Unlike `verify`, that hook sees all targets at once, without the symbols emitted beside them. */
export async function measureBuilds(
  bundles: readonly Bundle[],
  builds: readonly Build[],
): Promise<SizeReport> {
  const targets = builds.flatMap((build) => {
    const bundle = bundles.find(({ artifacts }) => build.target.name in artifacts);
    if (bundle && !measured.has(build)) measured.set(build, measureTarget(bundle, build));
    return measured.get(build) ?? [];
  });
  return createReport(builds[0]?.project.name ?? "", await Promise.all(targets));
}

async function measureTarget(bundle: Bundle, build: Build): Promise<TargetSize> {
  const target = build.target.name;
  const entries = entriesFor(target, bundle);
  const main = build.precompiled ? binaryAmong(entries, bundle.artifacts[target] as string) : undefined;
  const code = main ? [main] : entries.filter(({ sourceMap }) => sourceMap);
  const others = entries.filter((entry) => !code.includes(entry));
  const [binary, ...zipped] = await Promise.all([
    main ? binarySize(main.file, build) : mappedSize(code, build),
    // Apart, so that an edit to the code does not have the assets zipped again.
    zippedBytes(code, build),
    zippedBytes(others, build),
  ]);
  const shipped = others.map(({ path, file }) => ({ path, bytes: file.size, digest: file.digest }));
  return sumUp({ target, zippedBytes: zipped[0] + zipped[1] }, binary, shipped);
}

/** What reaches a device: no dSYM and, of the bundle that Android's targets share, only the folder of one ABI. */
function entriesFor(target: string, { artifacts, entries }: Bundle): Entry[] {
  const own = posix.dirname(artifacts[target] as string);
  const folders = Object.values(artifacts).map((artifact) => posix.dirname(artifact));
  const isForeign = (path: string): boolean =>
    folders.some((folder) => folder !== own && path.startsWith(`${folder}/`));
  return entries.flatMap((entry) =>
    "file" in entry && !/^(native_assets\/)?[^/]+\.dSYM\//.test(entry.path) && !isForeign(entry.path)
      ? entry
      : [],
  );
}

/** The artifact itself or, in a framework, the file that has its name. */
function binaryAmong(entries: readonly Entry[], artifact: string): Entry | undefined {
  const name = posix.basename(artifact, ".framework");
  const places = [artifact, `${artifact}/${name}`, `${artifact}/Versions/A/${name}`];
  return entries.find(({ path }) => places.includes(path));
}

async function binarySize(binary: HashedFile, build: Build): Promise<BinarySize> {
  const { sizeProfile, obfuscationMap } = build.library ?? {};
  const profile = sizeProfile && {
    sizeProfile,
    obfuscationMap,
    kernel: unshakenKernel(build)?.file,
    cpu: build.target.cpu,
    project: build.project.name,
    strips: build.target.embedder === "dart",
  };
  const result = await build.step({
    name: "size",
    inputs: { "the binary": binary, "the size profile": profile },
    async run(step) {
      const [{ measureBinary }, { loadSnapshotFile }] = await Promise.all([
        import("./binary.ts"),
        import("../../snapshot/index.ts"),
      ]);
      const size = await measureBinary(await loadSnapshotFile(binary.path), profile);
      writeFileSync(step.path("size.json"), JSON.stringify(size));
      return step.output("size.json");
    },
  });
  return withSettings(JSON.parse(readFileSync(result.path, "utf8")), build);
}

async function mappedSize(code: readonly Entry[], build: Build): Promise<BinarySize | undefined> {
  if (code.length === 0) return undefined;
  const { name } = build.project;
  return build.step({
    name: "size",
    inputs: { "the code and its source maps": code, "the project": name },
    run: async () => (await import("./mapped-code.ts")).measureMappedCode(code as MappedCode[], name),
  });
}

/** What the file does not say about how it was built. */
function withSettings(size: BinarySize, { target, options }: Build): BinarySize {
  const refused = target.loader("aot") === "dart" || undefined;
  const code = total(size.sections.filter(({ name }) => name === "instructions"));
  const optimize: UnusedFlag[] =
    (options.optimize ?? "default") === "default" && !options.fromSnapshot
      ? [{ flag: "--optimize size", bytes: Math.round(code * OPTIMIZE_GAIN) }]
      : [];
  return {
    ...size,
    compression: size.compression && { ...size.compression, refused },
    unusedFlags: [...(size.unusedFlags ?? []), ...optimize],
  };
}

async function zippedBytes(entries: readonly Entry[], build: Build): Promise<number> {
  if (entries.length === 0) return 0;
  const files = entries.map(({ file }) => file);
  return build.step({
    name: "measure the download",
    quiet: true,
    inputs: { files },
    run: async (step) =>
      (await import("./zip.ts")).zippedSize(
        files.map(({ path }) => path),
        step.signal,
      ),
  });
}
