import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions } from "../../../core/plugin.ts";
import { addLibraryOf } from "../../../core/sources.ts";
import { DeclarationPath } from "../options.ts";

export type TrackCreationOptions = {
  /** The class that is tracked, with its subclasses. Default: Flutter's `Widget`, and classes with the tracker's pragma. */
  base?: string | undefined;
  /**
   * An abstract class that `base` is made to implement. Its one getter returns a nullable class with the fields
   * `file`, `line`, `column` and `name`, or some of them. Default: the one that Flutter's inspector reads.
   */
  interface?: string | undefined;
  /** The annotation of extension methods that count as factories. Default: Flutter's `widgetFactory`. */
  factory?: string | undefined;
  /** Whether the program may have nothing to track. Default: false. */
  optional?: boolean | undefined;
};

const Options = z.strictObject({
  base: z.optional(DeclarationPath),
  interface: z.optional(DeclarationPath),
  factory: z.optional(DeclarationPath),
  optional: z.optional(z.boolean()),
});

/** Records in each instance of a class where in the source it was made, as `--track-widget-creation` does. */
export function trackCreation(options?: TrackCreationOptions): Plugin {
  const settings = parseOptions("track-creation", Options, options);
  return definePlugin({
    name: "track-creation",
    cacheKey: JSON.stringify(settings),
    perLibrary: true,
    optional: settings.optional,
    rule: `subclasses of ${settings.base ?? "Widget, and of classes with the pragma"}`,
    apply({ hooks }) {
      hooks.run.tap("track-creation", (build) => addLibraryOf(build, settings.interface));
      hooks.transformKernel.tapPromise("track-creation", async (program) => {
        (await import("./transform.ts")).trackProgram(program, settings);
      });
    },
  });
}
