import * as z from "zod/mini";
import type { Build } from "../../../core/build.ts";
import { Stage } from "../../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../../core/plugin.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { knownSecrets } from "../../../system/secrets.ts";
import { GlobList } from "../options.ts";

export type HideStringsOptions = {
  /** Globs for the libraries whose strings are hidden. Default: those in the project's folder. */
  library?: string | readonly string[] | undefined;
  /** Texts that fail a profile or release build if they are still in its output. */
  forbid?: readonly string[] | undefined;
  /** Whether `library` may match nothing. Default: false. */
  optional?: boolean | undefined;
};

const Options = z.strictObject({
  library: z.optional(GlobList),
  forbid: z.optional(z.array(z.string().check(z.minLength(1)))),
  optional: z.optional(z.boolean()),
});

/** Keeps string literals out of the output's plain text. That hinders `strings`; it is not secrecy. */
export function hideStrings(options?: HideStringsOptions): Plugin {
  const { library, forbid = [], optional } = parseOptions("hide-strings", Options, options);
  return definePlugin({
    name: "hide-strings",
    cacheKey: { library },
    options: { forbid },
    perLibrary: true,
    optional,
    rule: `the strings of ${[library ?? "the project"].flat().join(", ")}`,
    apply({ hooks }) {
      // It runs last, so that other transforms see plain strings, and those that they add are hidden too.
      hooks.transformKernel.tapPromise(
        { name: "hide-strings", stage: Stage.finish },
        async (program, build) => {
          (await import("./transform.ts")).hideInProgram(program, library, build);
        },
      );
      if (forbid.length === 0) return;
      // A compile error quotes its line of the source.
      knownSecrets.addTexts(forbid);
      // Under Flutter's tool the pass ends with the kernel, so there is no output to verify.
      // For the web, `dart-build flutter` searches the finished site instead.
      hooks.compileKernel.tapPromise({ name: "hide-strings", stage: Stage.judge }, async (kernel, build) => {
        if (kernel && build.takenOver && build.mode !== "debug" && build.target.embedder !== "browser")
          await (await import("./forbid.ts")).checkKernel(forbid, kernel, build);
      });
      // An ELF snapshot is a finished library. The others are finished once they are assembled.
      const code = new WeakMap<Build, HashedFile>();
      const beforeCompression = { name: "hide-strings", stage: Stage.inspect };
      hooks.genSnapshot.tap(beforeCompression, (snapshot, build) => {
        if (snapshot?.format === "elf") code.set(build, snapshot.file);
      });
      hooks.assemble.tap(beforeCompression, (library, build) => {
        if (library && !code.has(build)) code.set(build, library.file);
      });
      hooks.verify.tapPromise("hide-strings", async (output, build) => {
        await (await import("./forbid.ts")).checkOutput(forbid, output, code.get(build), build);
      });
    },
  });
}
