import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { maskDiagnostic } from "../../system/secrets.ts";
import { reserveStdout } from "./stdout.ts";

/** The one document of `--json`. A cause is for debugging, and may be anything, so it is left out. */
export function printJson<
  Report extends { readonly ok: boolean; readonly diagnostics?: readonly Diagnostic[] },
>(report: Report): void {
  const diagnostics = (report.diagnostics ?? []).map((diagnostic) =>
    maskDiagnostic({ ...diagnostic, cause: undefined }),
  );
  reserveStdout()(`${JSON.stringify({ ...report, diagnostics }, null, 2)}\n`);
}
