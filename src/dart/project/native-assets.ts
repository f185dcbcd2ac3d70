import { dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { validate } from "../../system/diagnostics/validate.ts";
import { isFile } from "../../system/files/paths.ts";
import { readYamlFile } from "./yaml-file.ts";

/** A native library that `@Native` functions are looked up in. */
export type NativeAsset = { readonly id: string } & (
  | { readonly link: "bundled"; readonly path: string }
  | { readonly link: "system"; readonly name: string }
  | { readonly link: "process" | "executable" }
);

/**
 * Libraries to use in place of their packages' hooks: the path of a `native_assets.yaml`, or a library for each
 * asset id, by target name if need be. A package's name with `null` skips its hooks.
 */
export type NativeAssetsOption = string | Record<string, string | null | Record<string, string | null>>;

interface Platform {
  readonly name: string;
  readonly os: string;
  readonly cpu: string;
}

const MappingFile = z.object({
  "native-assets": z.record(
    z.string(),
    z.record(
      z.string(),
      z.union([
        z.tuple([z.enum(["absolute", "relative", "system"]), z.string()]),
        z.tuple([z.enum(["process", "executable"])]),
      ]),
    ),
  ),
});

/** The native assets that the option gives `target`. */
export function resolveNativeAssets(option: NativeAssetsOption | undefined, target: Platform): NativeAsset[] {
  const given = typeof option === "string" ? fromFile(option, target) : fromConfig(option ?? {}, target);
  const assets = [...given.values()].filter((asset) => asset !== null);
  for (const asset of assets) if (asset.link === "bundled") requireFile(asset.path);
  return assets;
}

type Given = Map<string, NativeAsset | null>;

function fromConfig(option: Exclude<NativeAssetsOption, string>, target: Platform): Given {
  const given: Given = new Map();
  for (const [id, value] of Object.entries(option)) {
    const path = value !== null && typeof value === "object" ? value[target.name] : value;
    if (path !== undefined) given.set(id, path === null ? null : { id, link: "bundled", path });
  }
  return given;
}

function fromFile(file: string, target: Platform): Given {
  requireFile(file);
  const code = "native-assets-invalid";
  const mapping = validate(MappingFile, readYamlFile(file).value, { code, what: "Native assets", file });
  const entries = Object.entries(mapping["native-assets"][`${target.os}_${target.cpu}`] ?? {});
  return new Map(
    entries.map(([id, [link, where = ""]]): [string, NativeAsset] => {
      if (link === "system") return [id, { id, link, name: where }];
      if (link === "process" || link === "executable") return [id, { id, link }];
      return [id, { id, link: "bundled", path: resolve(dirname(file), where) }];
    }),
  );
}

function requireFile(path: string): void {
  if (isFile(path)) return;
  throw new UsageError({
    code: "native-assets-invalid",
    message: `The "nativeAssets" option leads to ${path}, which is not a file.`,
    hint: "Correct the path, or take the entry out to have the package's hook run.",
  });
}
