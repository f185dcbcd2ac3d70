import { dirname, join } from "node:path";
import { Globs } from "../../system/files/globs.ts";
import { readPubspec } from "./pubspec.ts";

/** The package at `root`, and those under its `workspace`, which may be globs and workspaces in turn. */
export function membersOf(root: string): string[] {
  const members = new Set([root]);
  for (const member of members) {
    const { workspace } = readPubspec(join(member, "pubspec.yaml")).document;
    for (const pattern of Array.isArray(workspace) ? workspace : []) {
      const pubspecs = new Globs(member, [`${String(pattern).replace(/\/+$/, "")}/pubspec.yaml`]).find();
      for (const pubspec of pubspecs) members.add(dirname(join(member, pubspec)));
    }
  }
  return [...members];
}
