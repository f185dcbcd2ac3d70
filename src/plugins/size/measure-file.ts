import { createHash } from "node:crypto";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, join, relative, resolve, sep } from "node:path";
import { binaryPath, loadSnapshotFile } from "../../snapshot/index.ts";
import { measureBinary } from "./binary.ts";
import { sumUp } from "./files.ts";
import { createReport, type SizeReport } from "./report.ts";
import { zippedSize } from "./zip.ts";

/** The report on a library, an executable or a whole framework that was built anywhere. */
export async function measureFile(path: string): Promise<SizeReport> {
  const file = await loadSnapshotFile(path);
  const main = await binaryPath(path);
  const root = realpathSync(path);
  const others = root === main ? [] : filesIn(root).filter((other) => other !== main);
  const [zippedBytes, binary] = await Promise.all([zippedSize([main, ...others]), measureBinary(file)]);
  const shipped = others.map((other) => ({
    path: relative(root, other).replaceAll(sep, "/"),
    bytes: statSync(other).size,
    digest: createHash("sha256").update(readFileSync(other)).digest("hex"),
  }));
  const cpus = file.snapshots.map(({ cpu }) => cpu).join("+");
  const target = [file.snapshots[0].os, cpus].filter(Boolean).join("-");
  return createReport(basename(resolve(path)), [sumUp({ target, zippedBytes }, binary, shipped)]);
}

/** Links are not followed: a macOS framework has several to each of its files. */
function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesIn(path) : entry.isFile() ? [path] : [];
  });
}
