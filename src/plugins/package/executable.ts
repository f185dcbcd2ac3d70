import { appendFileSync, readFileSync } from "node:fs";
import type { Build, HashedFile } from "../../api.ts";

/** The largest page size of any Linux, so that the runtime can map the snapshot in place. */
const PAGE = 64 * 1024;
const MAGIC = [0xdc, 0xdc, 0xf6, 0xf6, 0, 0, 0, 0];

/** A Linux executable is the runtime, then the ELF snapshot, then the snapshot's offset and a magic number. */
export function appendToRuntime(library: HashedFile, runtimePath: string, build: Build): Promise<HashedFile> {
  const runtime = build.file(runtimePath);
  return build.step({
    name: "package",
    supportsDryRun: true,
    inputs: { dartaotruntime: runtime, "the snapshot": library },
    run(step) {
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
