import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { addFlutterDefines } from "./defines.ts";
import { generateLocalizations } from "./localizations.ts";
import { addRegistrant } from "./registrant.ts";

/** What Flutter's tool does for an app before it compiles: defines, localizations and the plugin registrant. */
export function flutter(): Plugin {
  return definePlugin({
    name: "flutter",
    apply({ hooks }) {
      hooks.run.tapPromise({ name: "flutter", stage: Stage.produce }, async (build) => {
        const sdk = build.sdks.flutter;
        if (!sdk) return;
        const section: Record<string, unknown> = Object(build.project.pubspec?.document.flutter);
        addFlutterDefines(build, sdk, section);
        if (build.options.fromSnapshot) return;
        await generateLocalizations(build, sdk, section.generate === true);
        await addRegistrant(build);
      });
    },
  });
}
