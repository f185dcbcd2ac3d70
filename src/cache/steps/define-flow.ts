import { digestData, isHashedFile } from "../../system/digest.ts";
import { isDistinctive, isToolchainDefine } from "../../system/secrets.ts";
import { filesIn } from "./observations.ts";
import type { StepResult } from "./outcome.ts";
import type { Step } from "./step.ts";

type Declared = Pick<Step<unknown>, "inputs" | "shakesTree">;

/**
 * Follows the defines from step to step. The front end compiles a define into each constant that names it, whether or not any
 * code uses that constant. So every result from there on may hold values that the program never reads, until tree shaking.
 */
export class DefineFlow {
  /** The paths of the files that may hold such values. */
  readonly #holders = new Set<string>();

  /** If the step's files may hold defines that do not ship, gives a secret that only a build with the same defines can derive. */
  secretFor(
    { inputs = {}, shakesTree }: Declared,
    all: Readonly<Record<string, string>>,
  ): string | undefined {
    const defines = Object.entries(all).filter(([name]) => !isToolchainDefine(name));
    if (defines.length === 0 || shakesTree) return undefined;
    const getsDefines =
      "defines" in inputs ||
      filesIn(inputs).some(({ path }) => this.#holders.has(path)) ||
      mentions(inputs, defines.map(([, value]) => String(value)).filter(isDistinctive));
    return getsDefines ? digestData(["the secret of", Object.fromEntries(defines)]) : undefined;
  }

  /** Call this with the result of each step that has a secret. */
  noteResult({ inputs }: Declared, result: StepResult): void {
    const given = new Set(filesIn(inputs).map(({ path }) => path));
    for (const { path } of filesIn(result)) if (!given.has(path)) this.#holders.add(path);
  }
}

function mentions(data: unknown, values: readonly string[]): boolean {
  if (typeof data === "string") return values.some((value) => data.includes(value));
  if (typeof data !== "object" || data === null || isHashedFile(data)) return false;
  return Object.values(data).some((item) => mentions(item, values));
}
