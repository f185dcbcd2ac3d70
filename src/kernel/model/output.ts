/** Writes a program whose edits have been verified. */
import { writeComponent } from "../binary/write-component.ts";
import type { RunRecord } from "../reuse/record.ts";
import { byUri } from "../reuse/reuse.ts";
import { lowerForWeb } from "../web/index.ts";
import type { Library } from "./library.ts";
import type { Program } from "./program.ts";

/** @param unimported Libraries that were compiled although nothing imports them. */
export function writeWhole(program: Program, unimported: readonly Library[], reencode = false): Uint8Array {
  lowerForWeb(program);
  if (program.libraries().some(({ slot }) => slot.isEdited)) importFromMain(program, unimported);
  const written = program.contents.parts.map(({ component, libraries }) => {
    const slots = libraries.map(({ slot }) => slot);
    const edited = new Set(slots.filter((slot) => slot.isEdited));
    return edited.size > 0 || reencode ? writeComponent(component, slots, edited, reencode) : component.bytes;
  });
  return written.length === 1 ? (written[0] as Buffer) : Buffer.concat(written);
}

/** Like `writeWhole`. If the transforms worked library by library, also gives what a later run needs. */
export function writeReusable(
  program: Program,
  unimported: readonly Library[],
): { bytes: Uint8Array; record?: RunRecord } {
  const { reuse, paths } = program.journal;
  if (!reuse) return { bytes: writeWhole(program, unimported) };
  importFromMain(program, unimported);
  const components = program.contents.parts.map(({ component }) => component);
  return reuse.write(components, [...paths]) ?? { bytes: writeWhole(program, unimported) };
}

/**
 * In a program with deferred imports, gen_snapshot aborts on a call into a library that no chain of
 * imports leads to, because such a library is in no loading unit. dart2js leaves such a library out of any program.
 */
function importFromMain(program: Program, unimported: readonly Library[]): void {
  const made = program.libraries().filter(({ slot }) => !slot.span);
  const libraries = [...unimported, ...made.sort(byUri)];
  const root = libraries.length > 0 && !program.isIncremental ? program.main?.library : undefined;
  if (!root?.isEditable) return;
  const imported = new Set(root.dependencies.flatMap(({ target, isDeferred }) => (isDeferred ? [] : target)));
  const missing = new Set(
    libraries.map(({ reference }) => reference).filter((it) => it !== root.reference && !imported.has(it)),
  );
  for (const target of missing) root.dependencies.push(program.builder.node("LibraryDependency", { target }));
  if (missing.size > 0) root.slot.accept();
}
