import { definePlugin, type Plugin } from "../../api.ts";
import { parseSizeOptions, type SizeBudget, type SizeOptions } from "./options.ts";

export type { SizeBudget, SizeOptions };

/** Measures what a release build ships, and fails it if that is over a budget. */
export function size(options?: SizeOptions): Plugin {
  const settings = parseSizeOptions(options);
  return definePlugin({
    name: "size",
    async apply({ hooks, options: { mode } }) {
      // One config serves every mode, and only a release ships.
      if (mode === "release") (await import("./guard.ts")).guard(hooks, settings);
    },
  });
}
