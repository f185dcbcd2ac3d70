import { writeComponent } from "../binary/write-component.ts";
import { type ReadOptions, readProgram } from "../model/program.ts";
import { changedOutlines, type Fingerprint, Fingerprints } from "./fingerprint.ts";

/**
 * After most edits the compiler recompiles every library that imports the edited one, and most come out as they
 * were. This takes those out of a delta, if no declaration that they can reach has changed either.
 *
 * @param running Finds what the running program's library was made from. Without it, nothing is taken out.
 */
export function trimDelta(
  bytes: Uint8Array,
  running: ((uri: string) => Fingerprint | undefined) | undefined,
  { components }: Pick<ReadOptions, "components">,
): { bytes: Uint8Array; fingerprints: Fingerprints } {
  const program = readProgram(bytes, { components });
  const fingerprints = new Fingerprints(program);
  if (!running || program.libraries().length < 2) return { bytes, fingerprints };
  const prints = fingerprints.all();
  const changed = changedOutlines(prints, running);
  const isNeeded = (uri: string): boolean => {
    const print = prints.get(uri);
    return (
      !print ||
      changed.has(uri) ||
      print.detail !== running(uri)?.detail ||
      print.uses.some((used) => changed.has(used))
    );
  };
  const needed = [...prints.keys()].filter(isNeeded).length;
  if (needed === 0 || needed === prints.size) return { bytes, fingerprints };
  // A component without libraries stays too, as it may be the one that names `main`.
  const parts = program.contents.parts.flatMap(({ component, libraries }) => {
    const slots = libraries.filter(({ uri }) => isNeeded(uri)).map(({ slot }) => slot);
    return writeComponent(component, slots, new Set(), false);
  });
  return { bytes: Buffer.concat(parts), fingerprints };
}
