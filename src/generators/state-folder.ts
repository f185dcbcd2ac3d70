import { join } from "node:path";

/** Where a workspace keeps its ledger, its lock and its backups. */
export function stateFolder(root: string): string {
  return join(root, ".dart_tool", "dart_build", "generate");
}
