import type { Snapshot } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { assembleLibrary } from "./assemble.ts";
import { checkSnapshot } from "./check.ts";
import { compileExecutable, generateSnapshot } from "./generate.ts";
import { checkOptimize, optimizeFlags } from "./optimize.ts";
import { type AotOptions, type AotSettings, parseAotOptions, resolveAotOptions } from "./options.ts";
import { checkOptions, lacksGenSnapshot, requireGenSnapshot, requireSystemLoader } from "./refusals.ts";
import { recordDefines } from "./snapshot-defines.ts";
import { emitSymbols } from "./symbols.ts";
import { symbolToolsFor } from "./tools.ts";

export type { AotOptions };

/** Turns the kernel into machine code with `gen_snapshot`, and that into a library. */
export function aot(options?: AotOptions): Plugin {
  const own = parseAotOptions(options);
  const at = (stage: number): { name: string; stage: number } => ({ name: "aot", stage });
  return definePlugin({
    name: "aot",
    options,
    apply({ hooks, targets, isTapped, ...setting }) {
      // Another plugin may supply the snapshot, so the lack of gen_snapshot only counts once it has had its turn.
      const mayBeSupplied = (): boolean => isTapped("genSnapshot");
      // Before pub get and the taps that generate code, which take seconds.
      hooks.targets.tap(at(Stage.finish), () => {
        if (!mayBeSupplied()) for (const target of targets) requireGenSnapshot({ ...setting, target });
      });
      const settings = (build: Build): AotSettings => resolveAotOptions(own, build);

      hooks.run.tapPromise(at(Stage.finish), async (build) => {
        // Again, since a tap may have changed the format.
        const missing = mayBeSupplied() ? undefined : requireGenSnapshot(build);
        if (missing) build.report({ ...missing, severity: "warning" });
        checkOptions(settings(build), build);
        await checkOptimize(build);
        const { until, fromSnapshot } = build.options;
        if (build.target.container === "macho" && build.precompiled && !until && !fromSnapshot)
          await symbolToolsFor(build);
      });

      hooks.toolArgs.tap(at(Stage.produce), (args, tool, build) =>
        tool === "gen_kernel" ? [...optimizeFlags(build).genKernel, ...args] : args,
      );

      hooks.genSnapshot.tapPromise(at(Stage.produce), async (given, build) => {
        if (!given && !build.options.dryRun && lacksGenSnapshot(build)) return undefined;
        const snapshot = given ?? (await makeSnapshot(settings(build), build));
        if (snapshot) await checkSnapshot(snapshot, settings(build), build);
        if (snapshot?.format === "assembly") requireSystemLoader(build, "Pass an ELF snapshot");
        return snapshot;
      });
      hooks.genSnapshot.tap(at(Stage.judge), (snapshot, build) => {
        if (!snapshot) requireGenSnapshot(build);
      });
      hooks.assemble.tapPromise(at(Stage.produce), async (given, build) => {
        const library =
          given ?? (build.snapshot && (await assembleLibrary(build.snapshot, settings(build), build)));
        return library && { ...library, buildId: await checkSnapshot(library, settings(build), build) };
      });

      // The symbols that match are those of the last artifact, after every other plugin has had its turn.
      hooks.genSnapshot.tap(at(Stage.finish), (snapshot, build) => {
        if (!snapshot || !build.options.until) return;
        emitSymbols(snapshot, settings(build), build);
        recordDefines(snapshot, build);
      });
      hooks.assemble.tap(
        at(Stage.finish),
        (library, build) => library && emitSymbols(library, settings(build), build),
      );
    },
  });
}

async function makeSnapshot(settings: AotSettings, build: Build): Promise<Snapshot | undefined> {
  const { kernel, options } = build;
  if (options.fromSnapshot)
    return (await import("./from-snapshot.ts")).importSnapshot(options.fromSnapshot, build);
  if (!kernel || !build.precompiled) return undefined;
  return (kernel.state === "linked" ? compileExecutable : generateSnapshot)(kernel, settings, build);
}
