import { readFileSync } from "node:fs";
import type { HashedFile } from "../../system/digest.ts";
import { isDistinctive, isToolchainDefine } from "../../system/secrets.ts";
import { filesIn } from "./observations.ts";
import type { Step } from "./step.ts";

type Upload = () => Promise<unknown>;

/**
 * The front end compiles a define into each constant that names it, whether or not any code uses that constant. So a result
 * that holds a define's value is uploaded only once tree shaking has kept that value. Without tree shaking, it never is.
 */
export class UploadGate {
  readonly #valuesByFile = new Map<string, readonly string[]>();
  readonly #kept = new Set<string>();
  #waiting: { readonly values: readonly string[]; readonly upload: Upload }[] = [];

  /** The values that a step's files may hold. Call it in the order in which the steps end. */
  inspect(
    files: readonly HashedFile[],
    { inputs, shakesTree }: Pick<Step<unknown>, "inputs" | "shakesTree">,
    defines: Readonly<Record<string, string>>,
  ): readonly string[] {
    const secret = Object.entries(defines).flatMap(([name, value]) =>
      !isToolchainDefine(name) && isDistinctive(String(value)) ? String(value) : [],
    );
    if (secret.length === 0 || files.length === 0) return [];
    const found = files.flatMap(({ path }) => {
      const bytes = readFileSync(path);
      return secret.filter((value) => bytes.includes(value));
    });
    if (shakesTree) {
      for (const value of found) this.#kept.add(value);
      return [];
    }
    // A transform may have changed how a value is spelled.
    const inherited = filesIn(inputs).flatMap(({ digest }) => this.#valuesByFile.get(digest) ?? []);
    const values = [...new Set([...found, ...inherited])];
    for (const { digest } of files) this.#valuesByFile.set(digest, values);
    return values;
  }

  /** Starts `upload`, and the earlier ones that are waiting, as far as tree shaking has kept their values. */
  pass(values: readonly string[], upload: Upload): Promise<unknown> {
    const all = [...this.#waiting, { values, upload }];
    this.#waiting = all.filter((each) => each.values.some((value) => !this.#kept.has(value)));
    return Promise.all(all.filter((each) => !this.#waiting.includes(each)).map((each) => each.upload()));
  }
}
