import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { binaryPath } from "../../snapshot/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { fileKind } from "./file-kind.ts";

/** A debug build's framework has a stub for a binary, and its program among the assets. */
const DEBUG_KERNELS = ["flutter_assets", "Resources/flutter_assets", "."].map(
  (dir) => `${dir}/kernel_blob.bin`,
);

/** The file that holds the Dart program at a path that the user gave, which may be a framework. */
export async function readProgramFile(input: string): Promise<{ path: string; bytes: Buffer }> {
  const path = DEBUG_KERNELS.map((kernel) => join(input, kernel)).find(isFile) ?? (await binaryPath(input));
  const bytes = await readFile(path);
  if (fileKind(bytes) || bytes.length === 0 || bytes.includes("git-lfs")) return { path, bytes };
  if (/\.(m?js|wasm)$/.test(path)) {
    throw new BuildError({
      code: "web-file-unsupported",
      message: "This file is for a browser, and dart-build reads only what Dart's VM loads.",
      hint: 'To see what is in it, use "dart-build size" or "--until kernel" with that target.',
      location: { file: path },
    });
  }
  throw new BuildError({
    code: "not-a-program",
    message: "The file is not a compiled Dart program, or its first bytes are damaged.",
    hint: "Pass a kernel file, a JIT or AOT snapshot, a bytecode module, a framework or an executable.",
    location: { file: path },
  });
}
