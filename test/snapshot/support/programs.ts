import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { readSnapshotFile } from "../../../src/snapshot/index.ts";
import { sdk } from "../../support/sdks.ts";

/** Compiles a program to a tree-shaken kernel in `dir`, and returns a way to run gen_snapshot on it. */
export async function compileKernel(dir: string, source: string, dart = sdk) {
  writeFileSync(join(dir, "main.dart"), source);
  const args = ["--platform", dart.productPlatform, "--aot", "-o", "main.dill", "main.dart"];
  await execa(dart.runtime, [dart.genKernel, ...args], { cwd: dir });
  return async (kind: "elf" | "macho" | "assembly", name: string, ...flags: string[]) => {
    const snapshotKind = `--snapshot_kind=app-aot-${kind === "macho" ? "macho-dylib" : kind}`;
    await execa(
      dart.genSnapshot,
      ["--deterministic", snapshotKind, `--${kind}=${name}`, ...flags, "main.dill"],
      {
        cwd: dir,
      },
    );
    return join(dir, name);
  };
}

export const snapshotAt = (path: string, slice = 0) => readSnapshotFile(readFileSync(path)).snapshots[slice];

/** The app's data blob. */
export const dataAt = (path: string, slice = 0) =>
  snapshotAt(path, slice).blobs.findLast((blob) => blob.kind === "data");

/** The diagnostic that `work` throws. */
export async function refusal(work: () => unknown) {
  try {
    await work();
  } catch (error) {
    if (!error.diagnostic) throw error;
    return { ...error.diagnostic, exitCode: error.exitCode };
  }
  throw new Error("Nothing was refused.");
}
