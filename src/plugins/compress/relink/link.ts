import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ExactLink, Linker, LinkTarget } from "../../../dart/linker/index.ts";
import type { CompressionKind, Snapshot } from "../../../snapshot/index.ts";
import { resourcePath } from "../../../system/installation.ts";
import type { RunTool } from "../../../system/processes/tool.ts";
import { LOADERS } from "../loaders.ts";
import { elfRecipe } from "./elf-recipe.ts";
import { machORecipe } from "./macho-recipe.ts";
import { checkRelinked } from "./moves.ts";
import type { Plan } from "./plan.ts";
import { cannotRelink } from "./refusals.ts";

/** The loader calls nothing but what it declares, and adds no unwind table beside the snapshot's. */
const LOADER_FLAGS = [
  "-Os",
  "-ffreestanding",
  "-fno-stack-protector",
  "-fno-unwind-tables",
  "-fno-asynchronous-unwind-tables",
];

/** What the library was linked for, and must be again. */
export function linkTargetOf({ os = "linux", cpu, binary: { apple } }: Snapshot): LinkTarget {
  if (!apple) return { os, cpu };
  const simulator = apple.platform === "ios-simulator";
  if (apple.platform !== os && !(simulator && os === "ios")) {
    throw cannotRelink(
      `its snapshot is for ${os}, but it is linked for ${apple.platform ?? "no known platform"}`,
    );
  }
  return { os, cpu, simulator, minOS: apple.minOS, sdkVersion: apple.sdk };
}

/** Links one snapshot's library again, with its data compressed and the loader added. */
export async function compressSnapshot(
  plan: Plan,
  { kind, payload }: { readonly kind: CompressionKind; readonly payload: Uint8Array },
  linker: Linker,
  workDir: string,
  run: RunTool,
): Promise<Uint8Array> {
  const { snapshot } = plan;
  const recipe = snapshot.format === "elf" ? elfRecipe(plan, payload) : machORecipe(plan, payload);
  await mkdir(workDir, { recursive: true });
  await Promise.all([
    ...LOADERS[kind].files.map((name) => copyFile(resourcePath(`compress/${name}`), join(workDir, name))),
    ...Object.entries(recipe.files).map(([name, contents]) => writeFile(join(workDir, name), contents)),
  ]);
  const output = join(workDir, "linked");
  const { name, rpaths, pageSize } = snapshot.binary;
  const exact = {
    compilerArgs: [...LOADER_FLAGS, ...LOADERS[kind].flags],
    linkerArgs: recipe.linkerArgs,
    imports: loaderImports(snapshot, kind),
  };
  await linker.link(
    { sources: ["snapshot.s", "loader.c"], output, workDir, name, rpaths, pageSize, exact },
    run,
  );
  const library = recipe.finish(await readFile(output));
  checkRelinked(plan, library);
  return library;
}

function loaderImports({ os = "linux" }: Snapshot, kind: CompressionKind): ExactLink["imports"] {
  const { zlib, libc: more } = LOADERS[kind];
  const libc = ["abort", "close", "ftruncate", "mmap", "mprotect", "strlen", "write", ...more];
  if (os === "ios" || os === "macos") {
    return {
      "/usr/lib/libSystem.B.dylib": [...libc, "confstr", "mkstemp", "mlock", "strlcat", "unlink"],
      "/usr/lib/libz.1.dylib": zlib,
    };
  }
  return os === "android"
    ? { "libc.so": [...libc, "android_set_abort_message", "syscall"], "libz.so": zlib }
    : { "libc.so.6": [...libc, "syscall"], "libz.so.1": zlib };
}
