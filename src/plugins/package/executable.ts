import { appendFileSync, readFileSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";

/** The largest page size of any Linux, so that the runtime can map the snapshot in place. */
const PAGE = 64 * 1024;
const MAGIC = [0xdc, 0xdc, 0xf6, 0xf6, 0, 0, 0, 0];

/** A Linux executable is the runtime, then the ELF snapshot, then the snapshot's offset and a magic number. */
export function appendToRuntime(library: HashedFile, runtimePath: string, build: Build): Promise<HashedFile> {
  const runtime = build.file(runtimePath);
  return build.step({
    name: "package",
    supportsDryRun: true,
    inputs: { dartaotruntime: runtime, "the snapshot": library, target: build.target.name },
    async run(step) {
      if (step.dryRun) return step.output("app.exe");
      if (!build.target.runsHere || runtimePath !== build.sdks.dart.runtime)
        await checkRuntime(runtime, build);
      const offset = Math.ceil(runtime.size / PAGE) * PAGE;
      const trailer = Buffer.alloc(16);
      trailer.writeBigUInt64LE(BigInt(offset));
      trailer.set(MAGIC, 8);
      const executable = step.stage(runtime, "app.exe");
      for (const part of [Buffer.alloc(offset - runtime.size), readFileSync(library.path), trailer])
        appendFileSync(executable, part);
      return step.output("app.exe");
    },
  });
}

async function checkRuntime(runtime: HashedFile, { target }: Build): Promise<void> {
  const { isBinary, readBinaries } = await import("../../snapshot/index.ts");
  const bytes = readFileSync(runtime.path);
  const [binary] = isBinary(bytes) ? readBinaries(bytes) : [];
  if (binary?.format === "elf" && binary.cpu === target.cpu) return;
  throw new BuildError({
    code: "runtime-wrong-target",
    message: `${runtime.path} is not a Linux program for ${target.cpu}, so it cannot be the runtime of ${target.name}.`,
    hint: `Set "runtime" to the dartaotruntime of a Dart SDK for ${target.name}.`,
  });
}
