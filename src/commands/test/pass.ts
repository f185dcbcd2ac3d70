import type { ProjectBuilder } from "../../core/builder.ts";
import type { TakeOver } from "../../core/request.ts";
import { BuildFailure } from "../../core/result.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";

/** Is told of every file and folder that a pass read, and whether a plugin has generated it. */
export type Track = (path: string, role: "source" | "generated") => void;

export interface EndedPass {
  readonly diagnostics: readonly Diagnostic[];
  readonly failure: BuildFailure | undefined;
}

/** Makes one pass of a test run. A pass that fails has its inputs tracked too, so that a watch sees the mend. */
export async function testPass(
  builder: ProjectBuilder,
  entry: string,
  takeOver: TakeOver,
  track: Track | undefined,
): Promise<EndedPass> {
  let failure: BuildFailure | undefined;
  // The entry point may have been written this very moment.
  const request = { entry, changed: [entry], takeOver, isTest: true };
  const { inputs, diagnostics } = await builder.build(request).catch((error) => {
    if (!(error instanceof BuildFailure)) throw error;
    failure = error;
    return error.result;
  });
  for (const path of inputs) track?.(path, builder.generated(path) ? "generated" : "source");
  return { diagnostics, failure };
}
