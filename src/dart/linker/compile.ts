import { existsSync } from "node:fs";
import { mkdir, utimes } from "node:fs/promises";
import { dirname, join, parse } from "node:path";
import type { RunTool, Tool } from "../../system/processes/tool.ts";
import type { LinkRequest } from "./linker.ts";

/** A program with the arguments that always come first. */
export interface Invocation extends Omit<Tool, "tool"> {
  readonly args: readonly string[];
}

/** Compiles each source in `workDir`, and returns the names of the object files there. */
export async function compile(compiler: Invocation, request: LinkRequest, run: RunTool): Promise<string[]> {
  const { sources, output, workDir, exact } = request;
  await mkdir(workDir, { recursive: true });
  await mkdir(dirname(output), { recursive: true });
  return sideBySide(
    sources.map(async (source) => {
      const { name, ext } = parse(source);
      const object = `${name}.o`;
      const extra = ext === ".c" ? (exact?.compilerArgs ?? []) : [];
      const args = [...compiler.args, ...extra, "-c", source, "-o", object];
      await run({ ...compiler, tool: "cc", args, cwd: workDir, outputs: [object] });
      // A Mach-O library records when each of its object files was written. A dry run writes none.
      if (existsSync(join(workDir, object))) await utimes(join(workDir, object), 0, 0);
      return object;
    }),
  );
}

/** Like `Promise.all`, but a failure waits for the rest, so that no tool outlives its folder. */
export async function sideBySide<T>(jobs: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(jobs);
  return Promise.all(jobs);
}

/** Arguments for the linker, as a compiler driver takes them. `-Wl,` would split a path at its commas. */
export function throughDriver(args: readonly string[]): string[] {
  return args.flatMap((arg) => ["-Xlinker", arg]);
}
