import { readFileSync, rmSync, writeFileSync } from "node:fs";
import type { StepContext } from "../../cache/steps/step.ts";
import type { EmbeddedSource } from "../../dart/compiler/source-table.ts";
import type { HashedFile } from "../../system/digest.ts";

type ToPath = (uri: string) => string | undefined;

/** More than a clean compile takes, on a slow machine too. */
const [SEED_BASE_MS, SEED_MS_PER_MB] = [30_000, 2000];

/** What a compile that started from the previous output must be told, and asked. */
export interface StartingPoint {
  /** The digest of the previous output, unless the compile starts afresh. */
  readonly from?: string;
  /** Set if the state has come from another machine: how long the compiler may take before it counts as stuck. */
  readonly seedTimeoutMs?: number | undefined;
  /** The sources that have changed since, as the compiler names them. */
  readonly changedUris: readonly string[];
  /** Whether declarations may have changed places. Only a compiler that loads the state is made to notice. */
  readonly mayHaveReordered: boolean;
  /** Sources that the state depends on and does not name. The compiler leaves them out of its list. */
  readonly unlisted: readonly string[];
  /** Whether the output has the text of each changed source. If not, compile again from scratch. */
  confirm(output: string): Promise<boolean>;
}

export const AFRESH: StartingPoint = {
  changedUris: [],
  mayHaveReordered: false,
  unlisted: [],
  confirm: async () => true,
};

/**
 * Puts the step's previous output at `state`, for `--initialize-from-dill`, if the compiler will notice every change.
 *
 * The compiler compares each source that the state embeds with the disk. But it embeds only those that some
 * declaration is in, so it never looks at an empty part again, even after the part has gained code or is gone.
 */
export async function startFromPrevious(
  step: StepContext,
  state: string,
  toPath: ToPath,
): Promise<StartingPoint> {
  rmSync(state, { force: true });
  const previous = await step.previous<HashedFile>();
  const { changed, unchanged } = await step.sincePrevious();
  if (!previous || changed.length + unchanged.length === 0) return AFRESH;

  const kernel = readFileSync(previous.path);
  // A state that cannot be read only costs time.
  const isSeed = await step.isSeeded();
  if (isSeed && !(await isWellFormed(kernel))) return AFRESH;
  const embedded = await textsByPath(kernel, toPath).catch(() => undefined);
  if (!embedded) return AFRESH;
  const texts = new Map(changed.map((path) => [path, textAt(path)]));
  let mayHaveReordered = false;
  for (const [path, text] of texts) {
    const copies = embedded.get(path);
    if (!copies || copies.some(({ bytes }) => text?.equals(bytes))) return AFRESH;
    // To the compiler, declarations in another order are the same outline, and it recompiles no importer. But their
    // constants, stubs and struct layouts follow that order. An old text that does not parse has no outline.
    for (const { bytes } of copies) {
      if (!text || !mayReorder(bytes, text)) continue;
      bytes.fill("}");
      mayHaveReordered = true;
    }
  }
  writeFileSync(state, kernel);

  return {
    from: previous.digest,
    seedTimeoutMs: isSeed ? SEED_BASE_MS + (kernel.length / 1e6) * SEED_MS_PER_MB : undefined,
    changedUris: changed.flatMap((path) => embedded.get(path) ?? []).map(({ uri }) => uri),
    mayHaveReordered,
    unlisted: unchanged.filter((path) => !embedded.has(path)),
    async confirm(output) {
      const compiled = await textsByPath(readFileSync(output), toPath);
      const isCurrent = (path: string, copy: Buffer): boolean =>
        copy.length === 0 || texts.get(path)?.equals(copy) === true;
      return changed.every((path) => (compiled.get(path) ?? []).every(({ bytes }) => isCurrent(path, bytes)));
    },
  };
}

/** The compiler checks nothing that it loads: given one wrong length, it allocates until memory runs out. */
async function isWellFormed(kernel: Buffer): Promise<boolean> {
  const { lookInto } = await import("../../kernel/binary/look-into.ts");
  try {
    return lookInto(kernel, (program) => kernel.equals(program.write({ reencode: true })));
  } catch {
    return false;
  }
}

async function textsByPath(kernel: Buffer, toPath: ToPath): Promise<Map<string, EmbeddedSource[]>> {
  const { embeddedSources } = await import("../../dart/compiler/source-table.ts");
  const texts = new Map<string, EmbeddedSource[]>();
  for (const source of embeddedSources(kernel)) {
    const path = toPath(source.uri);
    if (path) texts.set(path, [...(texts.get(path) ?? []), source]);
  }
  return texts;
}

function textAt(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

/** Two declarations can only have changed places if what differs reaches past the end of one, in both texts. */
function mayReorder(before: Buffer, after: Buffer): boolean {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [before, after].every((text) => /[;}]/.test(text.toString("latin1", head, text.length - tail)));
}
