import { existsSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import en from "zod/v4/locales/en.js";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import { readText } from "../../../system/files/text.ts";
import { type PackageHook, titleOf } from "./find.ts";

export const CODE_ASSET = "code_assets/code";
const METADATA = "hooks/metadata";

/** As it is passed from hook to hook. Only they need to understand it. */
const Asset = z.looseObject({ type: z.string(), encoding: z.optional(z.record(z.string(), z.unknown())) });
export type EncodedAsset = z.infer<typeof Asset>;

const orElse = <T extends z.ZodMiniType>(schema: T, empty: z.output<T>) =>
  z.pipe(
    z.nullish(schema),
    z.transform((value) => (value ?? empty) as z.output<T>),
  );

const OutputFile = z.object({
  timestamp: z.string(),
  assets: orElse(z.array(Asset), []),
  assets_for_build: orElse(z.array(Asset), []),
  assets_for_linking: orElse(z.record(z.string(), z.array(Asset)), {}),
  dependencies: orElse(z.array(z.string()), []),
  status: z.nullish(z.literal("success")),
});

const file = z.string().check(
  z.refine(isAbsolute, "Expected an absolute path"),
  z.refine((path) => existsSync(path) && statSync(path).isFile(), {
    error: ({ input }) => `${input} is not a file`,
  }),
);

const Code = z.object({
  id: z.string(),
  link_mode: z.discriminatedUnion("type", [
    z.object({ type: z.literal("dynamic_loading_system"), uri: z.string() }),
    z.object({
      type: z.enum([
        "dynamic_loading_bundle",
        "dynamic_loading_process",
        "dynamic_loading_executable",
        "static",
      ]),
    }),
  ]),
  file: z.nullish(file),
});

/** A code asset of the app. `File` is a path at first, and then the step's copy. */
export type CodeAsset<File> = { readonly id: string } & (
  | { readonly link: "bundled"; readonly file: File }
  | { readonly link: "system"; readonly name: string }
  | { readonly link: "process" | "executable" }
);

export interface HookOutput {
  readonly assets: readonly CodeAsset<string>[];
  /** For the build hooks of the packages that depend on this one. */
  readonly forBuild: readonly EncodedAsset[];
  /** For link hooks, by package. */
  readonly forLinking: Readonly<Record<string, readonly EncodedAsset[]>>;
  readonly dependencies: readonly string[];
}

export function invalidOutput(hook: PackageHook, reason: string): BuildError {
  return new BuildError({
    code: "build-hook-output-invalid",
    message: `${titleOf(hook)} gave output that cannot be used. ${reason}`,
    hint: `This is a fault of the package. Try another version, or give its libraries with the "nativeAssets" option.`,
    location: { file: hook.script },
  });
}

/** Reads and checks what a hook wrote. Undefined if it says that the hook failed. */
export function readOutput(path: string, hook: PackageHook, linking: boolean): HookOutput | undefined {
  if (!existsSync(path)) throw invalidOutput(hook, "It wrote no output file.");
  let json: unknown;
  try {
    json = JSON.parse(readText(path));
  } catch (cause) {
    throw invalidOutput(hook, `It is not JSON: ${(cause as Error).message}`);
  }
  if (Object(json).status === "failure") return undefined;

  const output = parse(OutputFile, json, "", hook);
  const forLinking = Object.entries(output.assets_for_linking).filter(([, assets]) => assets.length > 0);
  if (forLinking.length > 0 && !linking)
    throw invalidOutput(hook, "It sends assets to a link hook, though linking is not enabled.");
  const passed = [
    ["assets_for_build", output.assets_for_build] as const,
    ...forLinking.map(([name, assets]) => [`assets_for_linking.${name}`, assets] as const),
  ];
  for (const [key, assets] of passed)
    for (const [index, asset] of assets.entries())
      if (asset.type === CODE_ASSET) parse(Code, asset.encoding, `${key}.${index}.encoding`, hook);

  return {
    assets: output.assets.flatMap((asset, index) =>
      asset.type === METADATA ? [] : [toShip(asset, `assets.${index}.encoding`, hook)],
    ),
    forBuild: hook.kind === "build" ? output.assets_for_build : [],
    forLinking: Object.fromEntries(forLinking),
    dependencies: output.dependencies,
  };
}

function toShip({ type, encoding }: EncodedAsset, where: string, hook: PackageHook): CodeAsset<string> {
  if (type !== CODE_ASSET) throw invalidOutput(hook, `No asset of the type "${type}" was asked for.`);
  const { id, link_mode: mode, file } = parse(Code, encoding, where, hook);
  const prefix = `package:${hook.package.name}/`;
  if (hook.kind === "build" && !id.startsWith(prefix))
    throw invalidOutput(hook, `The id ${id} does not start with ${prefix}.`);
  switch (mode.type) {
    case "dynamic_loading_system":
      return { id, link: "system", name: mode.uri };
    case "dynamic_loading_process":
      return { id, link: "process" };
    case "dynamic_loading_executable":
      return { id, link: "executable" };
    case "dynamic_loading_bundle":
      if (file) return { id, link: "bundled", file };
      throw invalidOutput(hook, `${id} is to be bundled, and has no file.`);
    case "static":
      throw invalidOutput(hook, `${id} is a static library, which only a link hook can take.`);
  }
}

function parse<T>(schema: z.ZodMiniType<T>, value: unknown, where: string, hook: PackageHook): T {
  const result = schema.safeParse(value, { error: en().localeError });
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues as [z.core.$ZodIssue];
  const key = [where || [], path].flat().join(".");
  throw invalidOutput(hook, `${key && `At "${key}": `}${message}.`);
}
