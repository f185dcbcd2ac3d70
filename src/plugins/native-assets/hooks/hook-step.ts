import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { rootsIn } from "../../../cache/steps/portable.ts";
import type { StepContext } from "../../../cache/steps/step.ts";
import { releaseOf } from "../../../dart/pub/graph.ts";
import { isHashedFile } from "../../../system/digest.ts";
import { variable } from "../../../system/processes/environment.ts";
import { HOOKS_ROOT, type HookContext } from "./context.ts";
import { passedVariables } from "./environment.ts";
import { isEditable, type PackageHook } from "./find.ts";
import { writtenAssets } from "./flutter-assets.ts";
import { configFor, userDefinesFor } from "./input.ts";
import type { EncodedAsset } from "./output.ts";
import { recordedUsesFor } from "./recorded-uses.ts";
import type { HookResult, PassedAsset } from "./result.ts";
import { HookResultSchema, NOT_SHARED } from "./result-schema.ts";
import { isNativeSource, packageFiles } from "./sources.ts";
import { HookWrites, writtenDartFiles } from "./writes.ts";

export interface FinishedHook {
  readonly hook: PackageHook;
  readonly result: HookResult;
  /** Gives the result once the hook's folder holds the files that it names. If it came from the cache, the hook may have to run again. */
  inPlace(): Promise<HookResult>;
}

/** One hook as a cached step. `senders` are the hooks that may have sent it something. */
export async function runHook(
  hook: PackageHook,
  senders: readonly FinishedHook[],
  context: HookContext,
): Promise<FinishedHook> {
  const { build, portable } = context;
  const name = `${hook.kind} hook ${hook.package.name}`;
  const folder = context.folderOf(hook);
  // The stamp says which run last filled the folder.
  const stamp = join(folder, "run");
  const stampOf = ({ run }: HookResult): string => `${run} ${folder}`;
  const readStamp = (): string | undefined => (existsSync(stamp) ? readFileSync(stamp, "utf8") : undefined);
  // In a checkout that was moved or copied, the folder's files may still name the old place.
  if (readStamp()?.endsWith(` ${folder}`) === false && !build.options.dryRun) rmSync(stamp, { force: true });
  const suppliers = senders.filter(({ result }) => rootsIn(assetsFor(hook, result)).includes(HOOKS_ROOT));
  const sources = packageFiles(hook, context);
  const recordedUses = await recordedUsesFor(hook, build);
  const passEnv = passedVariables(build);

  /** `earlier` is the result that this run only repeats. */
  const run = (step: StepContext, earlier?: HookResult): Promise<HookResult> =>
    context.exclusively(async () => {
      const [{ execute }, { capture, captureFailure }, { nearbyInputs }] = await Promise.all([
        import("./execute.ts"),
        import("./result.ts"),
        import("./nearby.ts"),
      ]);
      const sent = await Promise.all(
        senders.map(async (sender) =>
          suppliers.includes(sender) ? { ...sender, result: await sender.inPlace() } : sender,
        ),
      );
      if (!step.dryRun) rmSync(stamp, { force: true });
      const passed = sent
        .flatMap(({ result }) => assetsFor(hook, result))
        .flatMap(({ file, dependencies = [] }) => [file ?? [], dependencies].flat());
      const own = Object.entries(sources).map(
        ([path, digest]) => [join(hook.package.root, path), digest] as const,
      );
      const keyed = new Set([
        ...own.map(([path]) => path).filter(isNativeSource),
        ...passed.map(({ path }) => path),
      ]);
      // The hook may have waited for its turn.
      if (own.some(([path, digest]) => build.digestOf(path) !== digest))
        step.doNotStore("a file of its package changed before it ran");
      const assets = received(hook, sent, context);
      const nearby = step.dryRun ? [] : nearbyInputs(hook, [], Number.POSITIVE_INFINITY, context);
      const writes = new HookWrites([...own.map(([path]) => path), ...nearby], hook, step, context);
      const result = await execute(
        hook,
        { assets, recordedUses },
        step,
        context,
        (execution) => capture(hook, execution, { keyed, writes }, step, context),
        (failed) => captureFailure(hook, failed, writes, context),
      );
      const same = earlier && passedOn(earlier) === passedOn(result);
      if (!step.dryRun) writeFileSync(stamp, stampOf(same ? earlier : result));
      return result;
    });

  const result = await build.step({
    name,
    supportsDryRun: true,
    passEnv,
    schema: isEditable(hook) ? NOT_SHARED : HookResultSchema,
    inputs: {
      ...(await keyOf(hook, senders, context)),
      "the package's files": sources,
      "the Dart files that it writes": isEditable(hook) ? writtenDartFiles(hook, context) : [],
      "the recorded uses": recordedUses,
    },
    async run(step) {
      const startedAt = Date.now();
      try {
        const result = await run(step);
        for (const path of writtenAssets(hook, startedAt, build)) build.track(path);
        return result;
      } catch (error) {
        // A hook that fails declares nothing, and a watcher must still see the repair.
        const previous = await step.previous<HookResult>();
        for (const name of previous?.dependencies ?? []) build.track(portable.decodePath(name));
        throw error;
      }
    },
  });

  let repeating: Promise<HookResult> | undefined;
  const inPlace = async (): Promise<HookResult> => {
    if (!repeating && readStamp() === stampOf(result)) {
      // What it passes on may lead into the folders of the hooks before it.
      await Promise.all(suppliers.map((supplier) => supplier.inPlace()));
      return result;
    }
    repeating ??= build.step({ name, cache: false, passEnv, run: (step) => run(step, result) });
    return repeating;
  };
  return { hook, result, inPlace };
}

/** The settings and tools in a hook's key. Its Dart sources and its dependencies are added while it runs. */
async function keyOf(
  hook: PackageHook,
  senders: readonly FinishedHook[],
  context: HookContext,
): Promise<Record<string, unknown>> {
  const { build, graph, portable, settings } = context;
  const { dart } = build.sdks;
  const closure = graph.closureOf(hook.package.name);
  return {
    "the Dart SDK": dart.frontendServer.files.map((path) => build.file(path)),
    "the C compiler": (await context.toolchain()).programs,
    "the checkout": isEditable(hook) ? context.root : "",
    "the hook's config": configFor(hook, build, settings),
    "the user-defines": portable.encodeAll(userDefinesFor(hook, build)),
    PATH: portable.encode(variable(build.options.env, "PATH") ?? ""),
    "the packages": build.packages.all
      .filter(({ name }) => closure.has(name))
      .map((each) => [each.name, each.languageVersion, releaseOf(each)]),
    "what other hooks sent": senders.flatMap(({ hook: sender, result }) => {
      const passed = assetsFor(hook, result);
      // A path says nothing of the file behind it, so the sender's run stands for that.
      const run = rootsIn(passed).length > 0 ? result.run : undefined;
      const contents = passed.map((each) => [each, each.file && basename(each.file.path)]);
      return passed.length > 0 ? [[sender.kind, sender.package.name, contents, run]] : [];
    }),
  };
}

function assetsFor({ kind, package: { name } }: PackageHook, result: HookResult): readonly PassedAsset[] {
  if (kind === "build") return result.forBuild;
  return Object.hasOwn(result.forLinking, name) ? (result.forLinking[name] ?? []) : [];
}

function passedOn({ forBuild, forLinking }: HookResult): string {
  return JSON.stringify([forBuild, forLinking], (_, value) => (isHashedFile(value) ? value.digest : value));
}

/** The part of a hook's input that comes from other hooks. */
function received(
  hook: PackageHook,
  senders: readonly FinishedHook[],
  { portable }: HookContext,
): Record<string, unknown> {
  const from = ({ result }: FinishedHook): EncodedAsset[] =>
    assetsFor(hook, result).map(({ asset, file }) => {
      const decoded = portable.decodeAll(asset);
      return file ? { ...decoded, encoding: { ...decoded.encoding, file: file.path } } : decoded;
    });
  if (hook.kind === "build")
    return { assets: Object.fromEntries(senders.map((sender) => [sender.hook.package.name, from(sender)])) };
  const fromAll = (kind: PackageHook["kind"]): EncodedAsset[] =>
    senders.filter((sender) => sender.hook.kind === kind).flatMap(from);
  return { assets: fromAll("build"), assets_from_linking: fromAll("link") };
}
