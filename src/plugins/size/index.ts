import { definePlugin, type Plugin } from "../../core/plugin.ts";
import type { SizeAnswer, SizeHost, SizeRequest } from "./command.ts";
import { parseSizeOptions, type SizeBudget, type SizeOptions } from "./options.ts";

export { ADVICE_TITLE, adviceFor, explainAdvice } from "./advice.ts";
export type { TargetDiff } from "./diff.ts";
export { renderMarkdown } from "./markdown.ts";
export type { SizeReport, TargetSize } from "./report.ts";
export { diffHeadline, diffTables, sizeHeadline, sizeTables, type Table } from "./tables.ts";
export { appliedCompression } from "./trade-off.ts";
export type { Import, Why } from "./why.ts";
export { printable } from "./wording.ts";
export type { SizeBudget, SizeOptions };

/** Measures what a release build ships, and fails it if that is over a budget. */
export function size(options?: SizeOptions): Plugin {
  const settings = parseSizeOptions(options);
  return definePlugin({
    name: "size",
    options,
    // It only remembers the kernel, for a build that goes on to ship it.
    incremental: true,
    async apply({ hooks, options: { mode } }) {
      // One config serves every mode, and only a release ships.
      if (mode === "release") (await import("./guard.ts")).guard(hooks, settings);
    },
  });
}

/** What `dart-build size` does, up to the printing. */
export async function reportSize(request: SizeRequest, host: SizeHost): Promise<SizeAnswer> {
  return (await import("./command.ts")).reportSize(request, host);
}
