import type { LoadedPlugin } from "../../core/plugin.ts";
import { digestData } from "../../system/digest.ts";
import { isToolchainDefine } from "../../system/secrets.ts";
import { BUILT_IN } from "./key.ts";
import { filesIn } from "./observations.ts";
import type { StepResult } from "./outcome.ts";
import type { Step } from "./step.ts";

type Declared = Pick<Step<unknown>, "inputs" | "ships">;

/** The names that built-in steps give to such inputs. A kernel may be a plugin's copy, which no step has made. */
const HOLDS_DEFINES = /^(defines|(the )?kernels?)$/;

export const isUsers = (plugin: LoadedPlugin | undefined): boolean =>
  plugin !== undefined && plugin.identity() !== BUILT_IN;

/**
 * Follows the defines from step to step. The front end compiles a define into each constant that names it, whether or not any
 * code uses that constant. So every result from there on may hold values that the program never reads, up to the code that
 * ships. What a user's plugin does with the defines is unknown, so any of its results may hold them.
 */
export class DefineFlow {
  /** The paths of the files that may hold such values. */
  readonly #holders = new Set<string>();

  /** If the step's result may hold defines that do not ship, gives a secret that only a build with the same defines can derive. */
  secretFor(
    { inputs = {}, ships }: Declared,
    plugin: LoadedPlugin | undefined,
    all: Readonly<Record<string, string>>,
  ): string | undefined {
    const defines = Object.entries(all).filter(([name]) => !isToolchainDefine(name));
    if (defines.length === 0 || ships) return undefined;
    const getsDefines =
      isUsers(plugin) ||
      Object.keys(inputs).some((name) => HOLDS_DEFINES.test(name)) ||
      filesIn(inputs).some(({ path }) => this.#holders.has(path));
    return getsDefines ? digestData(["the secret of", Object.fromEntries(defines)]) : undefined;
  }

  /** Call this with the result of each step that has a secret. */
  noteResult({ inputs }: Declared, result: StepResult): void {
    const given = new Set(filesIn(inputs).map(({ path }) => path));
    for (const { path } of filesIn(result)) if (!given.has(path)) this.#holders.add(path);
  }
}
