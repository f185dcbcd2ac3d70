import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import { environmentKey } from "./environment.ts";
import { type PackageHook, releaseOf } from "./find.ts";
import { writtenAssets } from "./flutter-assets.ts";
import { configFor, userDefinesFor } from "./input.ts";
import type { EncodedAsset } from "./output.ts";
import { namesFolder, namesHookFolder } from "./places.ts";
import type { HookResult, Parcel } from "./result.ts";
import { trackOwnSources } from "./sources.ts";
import type { Workshop } from "./workshop.ts";

export interface FinishedHook {
  readonly hook: PackageHook;
  readonly result: HookResult;
  /** The file that says which run last filled the hook's folder. */
  readonly stamp: string;
  /** The result, once its folder holds what it names. That takes a run if the result was made elsewhere. */
  inPlace(): Promise<HookResult>;
}

/** One hook as a cached step. `senders` are the hooks that may have sent it something. */
export async function runHook(
  hook: PackageHook,
  senders: readonly FinishedHook[],
  workshop: Workshop,
): Promise<FinishedHook> {
  const { build, places } = workshop;
  const name = `${hook.kind} hook ${hook.package.name}`;
  const folder = workshop.folderOf(hook);
  const stamp = join(folder, "run");
  const stampOf = ({ run }: HookResult): string => `${run} ${folder}`;
  const readStamp = (): string | undefined => (existsSync(stamp) ? readFileSync(stamp, "utf8") : undefined);
  // A checkout that was moved or copied has brought another's along.
  if (readStamp()?.endsWith(` ${folder}`) === false && !build.options.dryRun) rmSync(stamp, { force: true });
  const suppliers = senders.filter(({ result }) => namesHookFolder(parcelsFor(hook, result)));

  /** `earlier` is the result that this run only repeats. */
  const run = (step: StepContext, earlier?: HookResult): Promise<HookResult> =>
    workshop.exclusively(async () => {
      const [{ execute }, { capture }] = await Promise.all([import("./execute.ts"), import("./result.ts")]);
      const sent = await Promise.all(
        senders.map(async (sender) =>
          suppliers.includes(sender) ? { ...sender, result: await sender.inPlace() } : sender,
        ),
      );
      if (!step.dryRun) rmSync(stamp, { force: true });
      const handed = sent
        .flatMap(({ result }) => parcelsFor(hook, result))
        .flatMap(({ file }) => file?.path ?? []);
      const keyed = new Set([...trackOwnSources(hook, build), ...handed]);
      const result = await execute(hook, received(hook, sent, workshop), step, workshop, (output) =>
        capture(hook, output, keyed, step, workshop),
      );
      const same = earlier && passedOn(earlier) === passedOn(result);
      if (!step.dryRun) writeFileSync(stamp, stampOf(same ? earlier : result));
      return result;
    });

  const result = await build.step({
    name,
    supportsDryRun: true,
    inputs: await keyOf(hook, senders, workshop),
    async run(step) {
      const startedAt = Date.now();
      try {
        const result = await run(step);
        for (const path of writtenAssets(hook, startedAt, build)) build.track(path);
        // Only this checkout has these stamps, and only for as long as the folders stay as they are.
        if (result.tied)
          for (const path of [stamp, ...suppliers.map((each) => each.stamp)]) build.track(path);
        return result;
      } catch (error) {
        // A hook that fails declares nothing, and a watcher must still see the repair.
        const previous = await step.previous<HookResult>();
        for (const path of places.decode(previous?.dependencies ?? [])) build.track(path);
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
    repeating ??= build.step({ name, cache: false, run: (step) => run(step, result) });
    return repeating;
  };
  return { hook, result, stamp, inPlace };
}

/** All that is known before the hook runs. Its sources and dependencies join the key as it does. */
async function keyOf(
  hook: PackageHook,
  senders: readonly FinishedHook[],
  workshop: Workshop,
): Promise<Record<string, unknown>> {
  const { build, graph, places, settings } = workshop;
  const { dart } = build.sdks;
  const closure = graph.closureOf(hook.package.name);
  return {
    "the Dart SDK": dart.frontendServer.files.map((path) => build.file(path)),
    "the C compiler": (await workshop.toolchain()).programs,
    "the hook's config": configFor(hook, build, settings),
    "the user-defines": places.encode(userDefinesFor(hook, build)),
    "the environment": places.encode(environmentKey(build.options.env)),
    "the packages": build.packages.all
      .filter(({ name }) => closure.has(name))
      .map((each) => [each.name, each.languageVersion, releaseOf(each)]),
    "what other hooks sent": senders.flatMap(({ hook: sender, result }) => {
      const parcels = parcelsFor(hook, result);
      // A path says nothing of the file behind it, so the sender's run stands for that.
      const run = namesFolder(parcels) ? result.run : undefined;
      const contents = parcels.map(({ asset, file }) => [asset, file, file && basename(file.path)]);
      return parcels.length > 0 ? [[sender.kind, sender.package.name, contents, run]] : [];
    }),
  };
}

function parcelsFor({ kind, package: { name } }: PackageHook, result: HookResult): readonly Parcel[] {
  if (kind === "build") return result.forBuild;
  return Object.hasOwn(result.forLinking, name) ? (result.forLinking[name] ?? []) : [];
}

function passedOn({ forBuild, forLinking }: HookResult): string {
  return JSON.stringify([forBuild, forLinking], (key, value) => (key === "file" && value?.digest) || value);
}

/** The part of a hook's input that comes from other hooks. */
function received(
  hook: PackageHook,
  senders: readonly FinishedHook[],
  { places }: Workshop,
): Record<string, unknown> {
  const from = ({ result }: FinishedHook): EncodedAsset[] =>
    parcelsFor(hook, result).map(({ asset, file }) => {
      const decoded = places.decode(asset);
      return file ? { ...decoded, encoding: { ...decoded.encoding, file: file.path } } : decoded;
    });
  if (hook.kind === "build")
    return { assets: Object.fromEntries(senders.map((sender) => [sender.hook.package.name, from(sender)])) };
  const fromAll = (kind: PackageHook["kind"]): EncodedAsset[] =>
    senders.filter((sender) => sender.hook.kind === kind).flatMap(from);
  return { assets: fromAll("build"), assets_from_linking: fromAll("link") };
}
