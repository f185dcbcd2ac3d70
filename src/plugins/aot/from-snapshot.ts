import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Snapshot } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { binaryPath, isBinary, readBinaries, readSnapshotFile } from "../../snapshot/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { checkDefines } from "./snapshot-defines.ts";
import { DSYM_FILE } from "./symbols.ts";

/** A snapshot that was made elsewhere: assembly, a library or a framework. Of a universal one, the target's slice. */
export async function importSnapshot(path: string, build: Build): Promise<Snapshot> {
  const file = build.file(await binaryPath(path));
  checkDefines(file, build);
  const candidates = build.target.container === "macho" ? dsymsNear(path) : [];
  for (const candidate of candidates) build.track(candidate);
  const dsyms = candidates.filter(existsSync).map((candidate) => build.file(candidate));
  const { cpu } = build.target;
  return build.step<Snapshot>({
    name: "import",
    supportsDryRun: true,
    inputs: { "the snapshot": file, "its dSYM": dsyms, cpu },
    run(step) {
      const bytes = readFileSync(file.path);
      // Whatever is neither text nor a binary is named by the snapshot reader.
      if (!isBinary(bytes) && bytes.length > 0 && !bytes.subarray(0, 1024).includes(0)) {
        // The compiler goes by the extension.
        return { format: "assembly", file: keep(bytes, "snapshot_assembly.S", step) };
      }
      const { snapshots } = about(path, () => readSnapshotFile(bytes));
      const { binary, runtime, buildId } = snapshots.find((each) => each.cpu === cpu) ?? snapshots[0];
      const symbols = dsyms
        .flatMap((dsym) => about(dsym.path, () => readBinaries(readFileSync(dsym.path))))
        .find((each) => buildId !== undefined && each.buildId === buildId);
      return {
        format: binary.format === "macho" ? "macho" : "elf",
        file: keep((runtime ?? binary).bytes, "library", step),
        dsym: symbols && keep(symbols.bytes, "dsym", step),
      };
    },
  });
}

/** Where `--until snapshot` and Flutter leave the dSYM, and where an xcframework has it. */
function dsymsNear(path: string): string[] {
  const folder = dirname(basename(dirname(path)).endsWith(".framework") ? dirname(path) : path);
  return [join(folder, DSYM_FILE), join(folder, "dSYMs", DSYM_FILE)];
}

function keep(bytes: Uint8Array, name: string, step: StepContext): HashedFile {
  writeFileSync(step.path(name), bytes);
  return step.output(name);
}

function about<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof BuildError ? new BuildError({ ...error.diagnostic, location: { file } }) : error;
  }
}
