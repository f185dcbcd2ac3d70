/** Builds the example twice with an empty cache, and draws what the terminal showed, for the README. */
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { root } from "./constants.ts";

const ESCAPE = "\u001b[";
const COLORS: Record<string, string> = { 2: "#8b949e", 32: "#7ee787", 33: "#e3b341", 36: "#79c0ff" };
const [COLUMN, ROW, MARGIN] = [8.5, 20, 18];

/** The lines of a cold build and of an unchanged one, with their color codes. */
async function record(): Promise<string[]> {
  const home = mkdtempSync(join(tmpdir(), "dart-build-picture-"));
  try {
    const isSource = (path: string): boolean => !/[\\/](\.dart_tool|build|pubspec\.lock)$/.test(path);
    cpSync(join(root, "examples/route-planner"), home, { recursive: true, filter: isSource });
    writeFileSync(join(home, "app/dart-build.config.yaml"), "offline: true\n");
    const env = { FORCE_COLOR: "1", NO_COLOR: undefined, DART_BUILD_CACHE_DIR: join(home, "cache") };
    const run = execa({ cwd: join(home, "app"), env, all: true });
    const lines: string[] = [];
    for (const note of ["the first build", "nothing has changed"]) {
      const { all } = await run(process.execPath, [join(root, "dist/cli.js"), "release"]);
      // A terminal overwrites the line of a running step with the line of the finished one.
      const kept = all.split("\n").filter((line) => !stripVTControlCharacters(line).endsWith(" started"));
      lines.push(
        "",
        `${ESCAPE}32m$${ESCAPE}39m dart-build release   ${ESCAPE}2m# ${note}${ESCAPE}22m`,
        ...kept,
      );
    }
    return lines.slice(1);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

/** Each code sets the style of the text up to the next one. */
function spans(line: string): string {
  return `0m${line}`
    .split(ESCAPE)
    .map((part) => {
      const [, code = "", text = ""] = /^(\d+)m(.*)/.exec(part) ?? [];
      const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
      const style = code === "1" ? 'font-weight="bold"' : COLORS[code] && `fill="${COLORS[code]}"`;
      return style && text ? `<tspan ${style}>${escaped}</tspan>` : escaped;
    })
    .join("");
}

const lines = await record();
const width =
  Math.ceil(Math.max(...lines.map((line) => stripVTControlCharacters(line).length)) * COLUMN) + 2 * MARGIN;
const height = lines.length * ROW + 2 * MARGIN;
const rows = lines.map(
  (line, index) =>
    `<text x="${MARGIN}" y="${MARGIN + 15 + index * ROW}" xml:space="preserve">${spans(line)}</text>`,
);
writeFileSync(
  join(root, "docs/images/build.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<title>Two runs of dart-build release in a terminal</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
<g font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" fill="#e6edf3">
${rows.join("\n")}
</g>
</svg>
`,
);
