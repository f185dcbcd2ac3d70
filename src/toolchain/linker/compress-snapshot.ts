import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { elfRecipe } from "../../snapshot/compression/elf-recipe.ts";
import { machORecipe } from "../../snapshot/compression/macho-recipe.ts";
import { writePayload } from "../../snapshot/compression/payload.ts";
import type { Plan } from "../../snapshot/compression/plan.ts";
import { cannotRelink } from "../../snapshot/compression/refusals.ts";
import { checkRelinked } from "../../snapshot/compression/relink.ts";
import type { Snapshot } from "../../snapshot/index.ts";
import type { RunTool } from "../process.ts";
import { LIB_SYSTEM } from "./apple.ts";
import { type ExactLink, isApple, type Linker, type LinkTarget } from "./linker.ts";

const LOADER_SOURCE = join(
  dirname(createRequire(import.meta.url).resolve("dart-build/package.json")),
  "resources/compress/loader.c",
);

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

/** Links one snapshot's library again, with its data deflated and the loader added. */
export async function compressSnapshot(
  plan: Plan,
  linker: Linker,
  workDir: string,
  run: RunTool,
): Promise<Uint8Array> {
  const { snapshot } = plan;
  const payload = await writePayload(plan.data.bytes);
  const recipe = snapshot.format === "elf" ? elfRecipe(plan, payload) : machORecipe(plan, payload);
  await mkdir(workDir, { recursive: true });
  await Promise.all([
    copyFile(LOADER_SOURCE, join(workDir, "loader.c")),
    ...Object.entries(recipe.files).map(([name, contents]) => writeFile(join(workDir, name), contents)),
  ]);
  const output = join(workDir, "linked");
  const { name, rpaths, pageSize } = snapshot.binary;
  const exact = {
    compilerArgs: LOADER_FLAGS,
    linkerArgs: recipe.linkerArgs,
    imports: loaderImports(snapshot),
  };
  await linker.link(
    { sources: ["snapshot.s", "loader.c"], output, workDir, name, rpaths, pageSize, exact },
    run,
  );
  const library = recipe.finish(await readFile(output));
  checkRelinked(plan, library);
  return library;
}

function loaderImports({ os = "linux" }: Snapshot): ExactLink["imports"] {
  const zlib = ["uncompress"];
  const libc = ["abort", "close", "ftruncate", "mmap", "mprotect", "strlen", "write"];
  if (isApple({ os })) {
    return {
      [LIB_SYSTEM]: [...libc, "confstr", "mkstemp", "mlock", "strlcat", "unlink"],
      "/usr/lib/libz.1.dylib": zlib,
    };
  }
  return os === "android"
    ? { "libc.so": [...libc, "android_set_abort_message", "syscall"], "libz.so": zlib }
    : { "libc.so.6": [...libc, "syscall"], "libz.so.1": zlib };
}
