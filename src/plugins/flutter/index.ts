import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { type Listed, tapGeneration } from "../../generators/taps.ts";
import { addFlutterDefines } from "./defines.ts";
import { localizationsGenerator } from "./localizations.ts";
import { addRegistrant } from "./registrant.ts";

/** What Flutter's tool does for an app before it compiles: defines, localizations and the plugin registrant. */
export function flutter(): Plugin {
  return definePlugin({
    name: "flutter",
    apply({ hooks }) {
      // Last, since another generator may write the messages.
      tapGeneration(hooks, "flutter", listGenerators, { last: true });
      hooks.run.tapPromise({ name: "flutter", stage: Stage.produce }, async (build) => {
        const sdk = build.sdks.flutter;
        if (!sdk) return;
        const section: Record<string, unknown> = Object(build.project.pubspec?.document.flutter);
        addFlutterDefines(build, sdk, section);
        // On the web, the entry point that Flutter generates registers the plugins.
        if (build.options.fromSnapshot || build.target.embedder === "browser") return;
        await addRegistrant(build);
      });
    },
  });
}

function listGenerators(build: Build): Listed[] {
  const generator = build.sdks.flutter && !build.options.fromSnapshot && localizationsGenerator(build);
  return generator ? [{ generator }] : [];
}
