import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Build } from "../../core/build.ts";
import type { HashedFile } from "../../system/digest.ts";
import { readText } from "../../system/files/text.ts";
import { Disk } from "./disk.ts";
import { GENERATED } from "./names.ts";

const SEPARATOR = `\n${"-".repeat(80)}\n`;

export interface PackageLicense {
  readonly name: string;
  readonly file: string;
}

/** `NOTICES.Z`. As in Flutter it covers every resolved package, also those that only tests use. */
export function buildNotices(build: Build, additional: readonly string[]): Promise<HashedFile> {
  const packages = build.packages.all;
  return build.step({
    name: "notices",
    supportsDryRun: true,
    inputs: {
      "the packages": packages.map(({ name }) => name).sort(),
      "the declared licenses": additional.map((path) => build.file(path)),
    },
    async run(step) {
      // pako's output is the same everywhere; that of Node's zlib depends on its version and the system.
      const { gzip } = await import("pako");
      const licenses = findLicenses(packages, new Disk((path) => build.track(path)));
      writeFileSync(step.path(GENERATED.notices), gzip(combineLicenses(licenses, additional), { level: 9 }));
      return step.output(GENERATED.notices);
    },
  });
}

/** The file in which each package states its terms. A package that has none adds nothing. */
export function findLicenses(
  packages: Iterable<{ name: string; root: string }>,
  disk: Disk,
): PackageLicense[] {
  return [...packages].flatMap(({ name, root }) => {
    const file = [join(root, "NOTICES"), join(root, "LICENSE")].find((path) => disk.isFile(path));
    return file ? [{ name, file }] : [];
  });
}

/** The text behind Flutter's license page: each distinct license once, under the names of all who use it. */
export function combineLicenses(licenses: readonly PackageLicense[], additional: readonly string[]): string {
  const users = new Map<string, Set<string>>();
  for (const { name, file } of licenses) {
    const parts = read(file).split(SEPARATOR);
    for (const part of parts) {
      // In a file of several licenses, each starts with the names that it covers and a blank line.
      const blank = parts.length > 1 ? part.indexOf("\n\n") : -1;
      const names = blank < 0 ? [name] : part.slice(0, blank).split("\n");
      const text = blank < 0 ? part : part.slice(blank + 2);
      const known = users.get(text) ?? new Set();
      for (const each of names) known.add(each);
      users.set(text, known);
    }
  }
  const entries = [...users].map(([text, names]) => `${[...names].sort().join("\n")}\n\n${text}`);
  return [...entries.sort(), ...additional.map(read)].join(SEPARATOR);
}

/** The framework splits the result at line feeds, and a Windows checkout must give the same bundle. */
function read(file: string): string {
  return readText(file).replaceAll("\r\n", "\n");
}
