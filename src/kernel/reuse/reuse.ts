/** Decides which libraries the transforms must see again, and writes the program from new and earlier results. */
import { hash } from "node:crypto";
import type { Component } from "../binary/component.ts";
import { splitComponents } from "../binary/container.ts";
import type { Library } from "../model/library.ts";
import { splitPath } from "../model/lookup.ts";
import type { Program } from "../model/program.ts";
import { breaks, outlineOf } from "../verify/outline.ts";
import { changedOutlines, type Fingerprint, Fingerprints } from "./fingerprint.ts";
import { writeAlone, writeHead } from "./own-component.ts";
import type { LibraryRecord, PreviousRun, RunRecord, Work } from "./record.ts";

/** The share of edited libraries below which a search is quicker to repeat than to remember. */
const FEW_EDITED = 0.25;

/** What happens to a library in this run, where it is redone. */
interface Draft {
  readonly work: Record<string, Work>;
  readonly editors: number[];
  isVolatile?: boolean;
}

/**
 * A library is redone if its code changed, or a declaration that it can reach. Otherwise it is kept: its bytes are
 * copied. If the transforms change the declarations of a kept library, and a redone one can reach those, it is also
 * replayed: the transforms run on it for the redone one to see, and the result is neither verified nor written.
 */
export class Reuse {
  readonly #program: Program;
  readonly #previous: PreviousRun | undefined;
  readonly #fingerprints: Fingerprints;
  readonly #kept = new Map<string, LibraryRecord>();
  /** The kept libraries that are replayed. */
  readonly #replayed = new Set<string>();
  /** Those whose declarations changed, or any that they name. */
  #changed: ReadonlySet<string> = new Set<string>();
  readonly #drafts = new Map<Library, Draft>();
  readonly #passes: Record<string, string> = {};
  readonly #resolved = new Map<string, string | null>();
  #recalled = 0;
  /** Kept as a flag too, since a transform may catch the error that says so. */
  #isStale = false;
  #editsAcrossLibraries = false;

  constructor(program: Program, previous: PreviousRun | undefined) {
    this.#program = program;
    this.#fingerprints = new Fingerprints(program);
    const isUsable = previous?.record.version === 1 && previous.record.projectUri === program.projectUri;
    this.#previous = isUsable ? previous : undefined;
    if (isUsable) this.#plan(previous.record);
  }

  get keepsAny(): boolean {
    return this.#kept.size > 0;
  }

  get replaysAny(): boolean {
    return this.#replayed.size > 0;
  }

  keeps({ uri }: Library): boolean {
    return this.#kept.has(uri);
  }

  replays({ uri }: Library): boolean {
    return this.#replayed.has(uri);
  }

  /** @param earlierResults What the transform's earlier passes returned. Any library's work may depend on that. */
  beginPass(pass: string, earlierResults: readonly unknown[]): void {
    this.#passes[pass] = hash("sha1", JSON.stringify(earlierResults), "base64url");
    if (this.#previous?.record.passes[pass] !== this.#passes[pass]) this.#giveUp();
  }

  /** The work that was done on a kept library. */
  recall({ uri }: Library, pass: string): Work {
    const work = this.#kept.get(uri)?.work[pass];
    if (!work) this.#giveUp();
    this.#recalled++;
    return work as Work;
  }

  remember(library: Library, pass: string, work: Work): void {
    this.#draft(library).work[pass] = work;
  }

  /** A library is edited by the work on another or, without `from`, by a transform outside its passes. */
  noteOutsideEdit(from: Library | undefined, edited: Library): void {
    if (from && edited.slot.span) this.#editsAcrossLibraries = true;
    else this.#draft(from ?? edited).isVolatile = true;
    if (this.#editsAcrossLibraries || this.keeps(edited)) this.#giveUp();
  }

  /** Returns how many libraries the transform changed, with those that are kept. */
  noteEdits(transform: number, edited: readonly Library[]): number {
    for (const library of edited) this.#draft(library).editors.push(transform);
    return (
      edited.length + [...this.#kept.values()].filter(({ editors }) => editors.includes(transform)).length
    );
  }

  /**
   * Gives nothing if the program should be written whole. That is so if the transforms only searched it and edited few
   * libraries: fingerprints and a component for each library would then cost more than doing it all again.
   *
   * @param paths What the transforms asked for outside their work on a library.
   */
  write(components: readonly Component[], paths: readonly string[]): PreviousRun | undefined {
    const program = this.#program;
    const stored = program.libraries().filter(({ slot }) => slot.span);
    const edited = stored.filter(
      (library) => (this.#kept.get(library.uri) ?? this.#draft(library)).editors.length > 0,
    );
    if (!program.journal.hasFullPass && edited.length < FEW_EDITED * stored.length) {
      this.#giveUp();
      return undefined;
    }
    const made = program
      .libraries()
      .filter(({ slot }) => !slot.span)
      .sort(byUri);
    const records = new Map(stored.map((library) => [library.uri, this.#recordOf(library)]));
    this.#checkAssumptions(records, paths);

    const earlier = this.#previous ? splitComponents(this.#previous.bytes) : [];
    const parts = components.map(writeHead);
    for (const library of stored) {
      const kept = earlier[this.#kept.get(library.uri)?.component ?? -1];
      const component = parts.push(kept?.bytes ?? writeAlone(library.slot)) - 1;
      records.set(library.uri, { ...(records.get(library.uri) as LibraryRecord), component });
    }
    const asked = [...paths, ...[...records.values()].flatMap(pathsOf)].map(libraryPart);
    const record: RunRecord = {
      version: 1,
      projectUri: program.projectUri,
      libraries: this.#editsAcrossLibraries ? {} : Object.fromEntries(records),
      paths,
      resolved: Object.fromEntries([...new Set(asked)].map((part) => [part, this.#resolve(part)])),
      passes: this.#passes,
    };
    return { record, bytes: Buffer.concat([...parts, ...made.map(({ slot }) => writeAlone(slot))]) };
  }

  #plan(previous: RunRecord): void {
    this.#changed = changedOutlines(this.#fingerprints.all(), (uri) => previous.libraries[uri]);
    const isChanged = (uri: string): boolean => this.#changed.has(uri);
    const hasMoved = (path: string): boolean => {
      const uri = this.#resolve(libraryPart(path));
      return uri !== previous.resolved[libraryPart(path)] || (uri !== null && isChanged(uri));
    };
    if (previous.paths.some(hasMoved)) return;
    // Outside its passes, a transform may fill a library that it names with what it has gathered from all the others.
    const named = new Set([
      this.#program.main?.library.uri,
      ...previous.paths.map((path) => this.#resolve(libraryPart(path))),
    ]);
    for (const [uri, { detail, uses }] of this.#fingerprints.all()) {
      const record = previous.libraries[uri];
      if (record?.detail !== detail || record.isVolatile || named.has(uri)) continue;
      if (!isChanged(uri) && !uses.some(isChanged) && !pathsOf(record).some(hasMoved))
        this.#kept.set(uri, record);
    }
    for (const uri of this.#reshapedInView(new Map(Object.entries(previous.libraries)), previous.paths))
      this.#replayed.add(uri);
  }

  /** The kept libraries whose declarations the transforms change, and that the work in this run can reach. */
  #reshapedInView(records: ReadonlyMap<string, LibraryRecord>, paths: readonly string[]): string[] {
    const librariesOf = (asked: readonly string[]): string[] =>
      asked.flatMap((path) => this.#resolve(libraryPart(path)) ?? []);
    const reached = new Set(librariesOf(paths));
    for (const [uri, { uses }] of this.#fingerprints.all()) {
      if (this.#kept.has(uri)) continue;
      for (const used of [...uses, ...librariesOf(pathsOf(records.get(uri)))]) reached.add(used);
    }
    for (const uri of reached)
      for (const used of this.#fingerprints.get(uri)?.outlineUses ?? []) reached.add(used);
    return [...reached].filter((uri) => this.#kept.get(uri)?.shape !== undefined);
  }

  /** Starts again if this run did something that the plan, which was made from the last run, did not expect. */
  #checkAssumptions(records: ReadonlyMap<string, LibraryRecord>, paths: readonly string[]): void {
    if (!this.keepsAny) return;
    const program = this.#program;
    const before = this.#previous?.record.libraries ?? {};
    const expected = [...this.#kept.values()].reduce((sum, { work }) => sum + Object.keys(work).length, 0);
    const holds =
      !this.#isStale &&
      !program.libraries().some((it) => this.keeps(it) && !this.replays(it) && it.slot.hasNewEdits()) &&
      this.#recalled === expected &&
      this.#reshapedInView(records, paths).every((uri) => this.#replayed.has(uri)) &&
      [...this.#replayed].every((uri) => shapeOf(program.library(uri)) === before[uri]?.shape) &&
      [...records].every(([uri, { shape }]) => this.#changed.has(uri) || shape === before[uri]?.shape);
    if (!holds) this.#giveUp();
  }

  #recordOf(library: Library): LibraryRecord {
    const kept = this.#kept.get(library.uri);
    if (kept) return kept;
    const { outline, detail } = this.#fingerprints.get(library.uri) as Fingerprint;
    return {
      outline,
      detail,
      ...this.#draft(library),
      shape: this.#program.edits.mayHaveNewDeclarations(library) ? shapeOf(library) : undefined,
    };
  }

  #draft(library: Library): Draft {
    const draft = this.#drafts.get(library) ?? { work: {}, editors: [] };
    this.#drafts.set(library, draft);
    return draft;
  }

  /** The stored library that a URI or a path in the project leads to. */
  #resolve(part: string): string | null {
    if (!this.#resolved.has(part)) {
      const library = part.startsWith("dart:") ? undefined : this.#program.libraryAt(part);
      this.#resolved.set(part, library?.slot.span ? library.uri : null);
    }
    return this.#resolved.get(part) ?? null;
  }

  /** The earlier results may differ from a clean build's, so the run must start again without them. */
  #giveUp(): void {
    this.#isStale = this.keepsAny;
    if (this.#isStale) throw new Error("The results of the last build cannot be used.");
  }
}

export const byUri = (a: Library, b: Library): number => (a.uri < b.uri ? -1 : 1);

const libraryPart = (path: string): string => splitPath(path)[0];

const pathsOf = (record: LibraryRecord | undefined): string[] =>
  Object.values(record?.work ?? {}).flatMap(({ paths }) => paths.map(([path]) => path));

function shapeOf(library: Library): string | undefined {
  const stored = library.slot.decodeStored();
  const [before, after] = [stored && outlineOf(stored), outlineOf(library)];
  if (before?.size === after.size && !breaks(before, after)) return undefined;
  return hash("sha1", [...after].join("\n"), "base64url");
}
