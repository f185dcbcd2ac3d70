import * as z from "zod/mini";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import type { RunTool } from "../../system/processes/tool.ts";
import { checkBuild, chooseFormat } from "./checks.ts";
import type { CompressRequest } from "./file.ts";
import type { CompressResult, LibrarySize } from "./report.ts";
import { compressLibrary } from "./step.ts";

export type { CompressRequest, CompressResult, LibrarySize };

/** Room for the loader's load commands, so that adding them moves no code. */
const HEADER_ROOM = "0x4000";

const COMPRESSED_LATER: Diagnostic = {
  code: "compress-later",
  severity: "warning",
  message:
    "This snapshot is compressed once it has been linked and stripped, and the build stops before that.",
  hint: "Pass --compress to the build that goes on with --from-snapshot.",
};

/** Compresses the snapshot's data, and links in the code that inflates it as the library is loaded. */
export function compress(options?: Record<string, never>): Plugin {
  parseOptions("compress", z.strictObject({}), options);
  const at = (stage: number): { name: string; stage: number } => ({ name: "compress", stage });
  return definePlugin({
    name: "compress",
    apply({ hooks }) {
      hooks.run.tap(at(Stage.prepare), chooseFormat);
      hooks.run.tapPromise(at(Stage.finish), checkBuild);

      // An ELF snapshot is a finished library. The others are still to be linked or stripped, so they wait:
      // dsymutil then works on what gen_snapshot made, and the report measures what ships.
      hooks.genSnapshot.tapPromise(at(Stage.optimize), async (snapshot, build) => {
        if (snapshot?.format === "elf")
          return { ...snapshot, file: (await compressLibrary(snapshot.file, build)).file };
        if (snapshot && build.options.until) build.report(COMPRESSED_LATER);
        return snapshot;
      });
      hooks.assemble.tapPromise(at(Stage.optimize), async (library, build) =>
        library && build.precompiled && build.snapshot?.format !== "elf"
          ? { ...library, ...(await compressLibrary(library.file, build)) }
          : library,
      );

      // On iOS, the linker leaves that room anyway, because encryption starts at a page.
      hooks.toolArgs.tap("compress", (args, tool, { target, precompiled }) => {
        if (tool !== "ld" || target.os !== "macos" || !precompiled || args.includes("-headerpad"))
          return args;
        const throughClang = args.includes("-dynamiclib");
        return [...args, ...(throughClang ? [`-Wl,-headerpad,${HEADER_ROOM}`] : ["-headerpad", HEADER_ROOM])];
      });
    },
  });
}

/** Compresses the data of a library built anywhere. Needs a linker for its format, and no Dart SDK. */
export async function compressFile(request: CompressRequest, run: RunTool): Promise<CompressResult> {
  // A build whose step is cached needs none of that code.
  return (await import("./file.ts")).compressFile(request, run);
}
