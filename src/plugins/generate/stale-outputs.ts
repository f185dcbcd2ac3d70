import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { removeAbandoned } from "../../generators/abandoned.ts";
import { Session } from "../../generators/session.ts";
import { tapGeneration } from "../../generators/taps.ts";

/** Removes the files of a generator that has left the config. It is a plugin of its own, since no other may be left. */
export function staleOutputs(): Plugin {
  return definePlugin({
    name: "stale-outputs",
    incremental: true,
    apply({ hooks }) {
      tapGeneration(hooks, "stale-outputs", () => []);
      // After every generator is listed, and before one can take those files for inputs.
      hooks.run.tapPromise({ name: "stale-outputs", stage: Stage.prepare - 1 }, async (build) => {
        const session = Session.of(build);
        if (!session.isDone && !build.options.dryRun) await removeAbandoned(build, session);
      });
    },
  });
}
