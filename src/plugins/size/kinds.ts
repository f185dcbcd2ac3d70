import { checkDestination, type OutputKind } from "../../system/files/destination.ts";
import { REPORT_FORMAT } from "./report.ts";

const REPORT: OutputKind = {
  name: "a size report",
  // PowerShell saves what it is given as UTF-16.
  matches: (head) => new RegExp(`^\\W*\\{.*"${REPORT_FORMAT}"`, "s").test(head.replaceAll("\0", "")),
};
const PAGE: OutputKind = {
  name: "a size page",
  matches: (head) => head.includes("<!-- Made by dart-build."),
};

/** Throws if the report or the page would replace a file of another kind, or one of `inputs`. */
export function checkDestinations(
  { save, html }: { readonly save?: string; readonly html?: string },
  inputs: readonly string[] = [],
): void {
  if (save) checkDestination(save, REPORT, inputs);
  if (html) checkDestination(html, PAGE, inputs);
}
