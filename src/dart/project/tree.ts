import { type Dirent, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { status } from "../../system/files/status.ts";

/** The contents of a package's folder, at any depth. */
export interface Tree {
  readonly folders: string[];
  readonly files: string[];
  /** The links to folders. */
  readonly links: string[];
  /** The folders that tools write to. They are not entered. */
  readonly generated: string[];
}

export interface TreeOptions {
  /** Folders to leave out, such as this build's output. */
  readonly avoid?: readonly (string | undefined)[];
  /** Enters a folder whose name starts with a dot, unless it is known to be a tool's. */
  readonly dot?: boolean;
}

/** The names of folders that belong to a tool, and hold nothing that a user wrote or built. */
export const TOOL_FOLDER: RegExp =
  /^(\.(git|hg|svn|jj|dart_tool|idea|vscode|gradle|cxx|fvm|symlinks|plugin_symlinks|pub-cache|venv)|node_modules|Pods|ephemeral|xcuserdata)$/;

/** Follows links, but enters no folder twice. */
export function readTree(root: string, { avoid = [], dot = false }: TreeOptions = {}): Tree {
  const tree: Tree = { folders: [], files: [], links: [], generated: [] };
  const seen = new Set<string>();
  const visit = (folder: string, entries: readonly Dirent[]): void => {
    const real = realpathSync(folder);
    if (seen.has(real)) return;
    seen.add(real);
    tree.folders.push(folder);
    for (const entry of entries) {
      const path = join(folder, entry.name);
      const kind = entry.isSymbolicLink() ? status(path) : entry;
      if (kind?.isFile()) tree.files.push(path);
      if (!kind?.isDirectory() || avoid.includes(path)) continue;
      if (entry.isSymbolicLink()) tree.links.push(path);
      const inside = entriesOf(path);
      if ((!dot && entry.name.startsWith(".")) || isGenerated(entry.name, entries, inside))
        tree.generated.push(path);
      else visit(path, inside);
    }
  };
  if (status(root)?.isDirectory()) visit(root, entriesOf(root));
  return tree;
}

function isGenerated(name: string, beside: readonly Dirent[], inside: readonly Dirent[]): boolean {
  const holds = (entries: readonly Dirent[], names: RegExp): boolean =>
    entries.some((entry) => names.test(entry.name));
  return (
    TOOL_FOLDER.test(name) ||
    (name === "build" && holds(beside, /^(pubspec\.yaml|build\.gradle(\.kts)?)$/)) ||
    (name === "target" && holds(beside, /^Cargo\.toml$/)) ||
    (holds(inside, /^(CMakeCache\.txt|CACHEDIR\.TAG)$/) && !holds(inside, /^CMakeLists\.txt$/))
  );
}

/** Empty for a folder that this user cannot list, such as a container's volume. No tool of theirs can search it either. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}
