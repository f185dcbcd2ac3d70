import { isAbsolute, sep } from "node:path";
import type { BuildResult } from "../../core/result.ts";
import { colorsFor, showBytes, showCommand, showDuration, showPath } from "./text.ts";

/** Names each output, with its size and how to run it. If other programs failed, the last line says so. */
export function printSummary({ ok, targets, ms }: BuildResult): void {
  const colors = colorsFor(process.stdout);
  const lines = [ok ? `${colors.green("Built")} in ${showDuration(ms)}` : "Only these outputs were written:"];
  for (const { target, artifact, bytes, command } of targets) {
    lines.push(`  ${target}  ${colors.bold(showPath(artifact))}  ${showBytes(bytes)}`);
    if (!command) continue;
    const [program = "", ...args] = command.map(showPath);
    lines.push(
      `  ${colors.dim("run it:")} ${showCommand([isAbsolute(program) ? program : `.${sep}${program}`, ...args])}`,
    );
  }
  if (!ok) lines.push(`${colors.red("Failed")} after ${showDuration(ms)}`);
  process.stdout.write(`${lines.join("\n")}\n`);
}
