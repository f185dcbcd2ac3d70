import { type Build, definePlugin, type Plugin, Stage, UsageError } from "../../api.ts";
import { assembleLibrary } from "./assemble.ts";
import { compileExecutable, generateSnapshot } from "./generate.ts";
import { type AotOptions, type AotSettings, parseAotOptions, resolveAotOptions } from "./options.ts";
import { emitSymbols } from "./symbols.ts";

export type { AotOptions };

/** Turns the kernel into machine code with `gen_snapshot`, and that into a library. */
export function aot(options?: AotOptions): Plugin {
  const own = parseAotOptions(options);
  const at = (stage: number): { name: string; stage: number } => ({ name: "aot", stage });
  return definePlugin({
    name: "aot",
    apply({ hooks }) {
      const settings = (build: Build): AotSettings => resolveAotOptions(own, build);

      hooks.run.tap(at(Stage.finish), (build) => {
        if (build.format !== "exe" || settings(build).route !== "assembly") return;
        throw new UsageError({
          code: "route-unsupported",
          message:
            "The assembly route makes a library for the system's loader, and an executable uses Dart's own.",
          hint: 'Build it with --format aot, or use the route "direct".',
        });
      });
      hooks.genSnapshot.tapPromise(at(Stage.produce), async (snapshot, build) => {
        const { kernel } = build;
        if (snapshot || !kernel || !build.precompiled) return snapshot;
        return (kernel.state === "linked" ? compileExecutable : generateSnapshot)(
          kernel,
          settings(build),
          build,
        );
      });
      hooks.assemble.tapPromise(
        at(Stage.produce),
        async (library, build) => library ?? (build.snapshot && assembleLibrary(build.snapshot, build)),
      );

      // The symbols that match are those of the last artifact, after every other plugin has had its turn.
      hooks.genSnapshot.tap(at(Stage.finish), (snapshot, build) => {
        if (snapshot && build.options.until) emitSymbols(snapshot, settings(build), build);
      });
      hooks.assemble.tap(
        at(Stage.finish),
        (library, build) => library && emitSymbols(library, settings(build), build),
      );
    },
  });
}
