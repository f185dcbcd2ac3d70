import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** Covers all that shapes what the tool does, so that no cache entry outlives a change to it. */
function codeDigest(): string {
  const files = readdirSync(root)
    .filter((name) => name === "src" || name === "resources")
    .flatMap((name) => readdirSync(join(root, name), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)).split(sep).join("/"));
  const hash = createHash("sha256");
  for (const file of [...files.sort(), "package-lock.json"]) {
    hash
      .update(`${file}\0`)
      .update(readFileSync(join(root, file)))
      .update("\0");
  }
  return hash.digest("hex");
}

/** What the bundler and the test runner put in place of these names. */
export function constants(): Record<string, string> {
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  return {
    DART_BUILD_VERSION: JSON.stringify(version),
    DART_BUILD_CODE_DIGEST: JSON.stringify(codeDigest()),
  };
}
