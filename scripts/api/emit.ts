import { execaSync } from "execa";
import { root } from "../constants.ts";

export function emitDeclarations(folder: string): void {
  execaSync("tsc", ["--noCheck", "--outDir", folder], { cwd: root, preferLocal: true });
}
