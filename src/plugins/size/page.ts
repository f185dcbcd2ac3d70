import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { resourcePath } from "../../system/installation.ts";
import { compareTargets, counterpart, withoutDrift } from "./diff.ts";
import type { PageData, PageTarget } from "./page-data.ts";
import type { SizeReport, TargetSize } from "./report.ts";

const CREDITS = `<!-- Made by dart-build. The script includes d3-hierarchy (ISC licence, copyright Mike Bostock) and
pretty-bytes (MIT licence, copyright Sindre Sorhus). Their terms are in dart-build's THIRD-PARTY-NOTICES.txt. -->`;

/** One file that needs no other. The user's text is only ever in its data, never in its markup. */
export function renderPage(report: SizeReport, earlier?: SizeReport): string {
  const data: PageData = {
    name: report.name,
    targets: report.targets.map((size) =>
      earlier ? compared(size, counterpart(size, report, earlier)) : size,
    ),
  };
  // The bundler makes these two from browser/main.ts.
  const script = readFileSync(resourcePath("../dist/browser/size.js"), "utf8");
  const style = readFileSync(resourcePath("../dist/browser/size.css"), "utf8");
  const allow = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  return `<!doctype html>
${CREDITS}
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Size report</title>
<style>${style}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="report">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`;
}

function compared(size: TargetSize, earlier: TargetSize | undefined): PageTarget {
  if (!earlier)
    return { ...size, uncompared: "No changes are shown: the earlier report does not have this target." };
  const { bytes, zippedBytes, sections } = earlier;
  const before = { bytes, zippedBytes, sections };
  if (earlier.profiled === size.profiled)
    return { ...size, before, parts: compareTargets(earlier, size).map(withoutDrift) };
  const uncompared =
    `Only the totals and sections show changes: ${size.profiled ? "the earlier" : "this"} report is of a built file, ` +
    "so it is not divided by package. To compare packages, make both reports from the project.";
  return { ...size, before, uncompared };
}
