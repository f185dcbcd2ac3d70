import { Listr } from "listr2";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { printDiagnostic } from "./diagnostic.ts";
import { describeStep, type Reporter } from "./reporter.ts";
import { colorsFor } from "./text.ts";

export function liveReporter(): Reporter {
  const colors = colorsFor(process.stderr);
  const diagnostics: Diagnostic[] = [];
  void Listr;
  return {
    onEvent(event) {
      if (event.type === "diagnostic") diagnostics.push(event.diagnostic);
      if (event.type === "step-end" && !event.failed)
        process.stderr.write(`${describeStep(event.step, colors)}\n`);
    },
    async finish() {
      for (const diagnostic of diagnostics) printDiagnostic(diagnostic);
    },
  };
}
