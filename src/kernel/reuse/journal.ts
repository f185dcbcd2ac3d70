import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import type { Library } from "../model/library.ts";
import { Lookups } from "../model/misses.ts";
import type { Program } from "../model/program.ts";
import type { Reference } from "../model/reference.ts";
import type { Location } from "../model/source.ts";
import type { Context } from "../traverse/visitor.ts";
import type { CodeEdits } from "../verify/edits.ts";
import type { Work } from "./record.ts";
import type { Reuse } from "./reuse.ts";

interface Thrown {
  readonly error: unknown;
  readonly kind: string;
  readonly owner: Reference | undefined;
  readonly location: Location | undefined;
}

const isEmpty = (note: unknown): boolean => note === undefined || (Array.isArray(note) && note.length === 0);

/** Records the edits and look-ups of each transform, in total and for each library. */
export class Journal {
  /** Undefined while no transform runs. */
  lookups: Lookups | undefined;
  isOptional = false;
  places = 0;
  /** Where the innermost visitor was when it threw. */
  thrown: Thrown | undefined;
  /** The last error that was made for a path whose whole library is not in the program. */
  lackedLibrary: Error | undefined;
  /** Set if all transforms work library by library. */
  reuse: Reuse | undefined;
  /** What the transforms asked for outside their work on a library. */
  readonly paths = new Set<string>();
  /** Whether a transform went through the libraries more than once, so that its work on one may depend on any. */
  hasLaterPasses = false;
  /** Whether a transform went through libraries without a search that skips most of them. */
  hasFullPass = false;
  /** Set by a transform that knows all of its edits. The next `verify` uses it and clears it. */
  codeEdits: CodeEdits | undefined;
  /** Set by a transform that changes the outcome of no condition. */
  keepsBehavior = false;
  #transform = -1;
  #passes = 0;
  #results: unknown[] = [];
  #work: Work[] = [];
  #current: Library | undefined;

  begin(isOptional: boolean): void {
    this.lookups = new Lookups();
    this.isOptional = isOptional;
    this.keepsBehavior = false;
    this.#transform++;
    this.#passes = 0;
    this.#results = [];
    this.#work = [];
  }

  /** Returns the warnings about what matched nothing. */
  end(program: Program): Diagnostic[] {
    const { lookups = new Lookups() } = this;
    this.lookups = undefined;
    for (const path of lookups.paths.keys()) this.paths.add(path);
    for (const { paths, misses } of this.#work) {
      for (const [path, need] of paths) lookups.add(path, need);
      for (const miss of misses) lookups.misses.set(miss.message, miss);
    }
    return this.isOptional || program.isIncremental ? [] : lookups.warnings(program);
  }

  /** Returns how many libraries the transform has changed. */
  noteEdits(edited: readonly Library[]): number {
    return this.reuse?.noteEdits(this.#transform, edited) ?? edited.length;
  }

  /** Called before a library is edited through its methods. */
  willEdit(library: Library): void {
    if (this.lookups && library !== this.#current) this.reuse?.noteOutsideEdit(this.#current, library);
  }

  noteThrow(error: unknown, kind: string, { member, class: owner, library, location }: Context): void {
    if (this.thrown && this.thrown.error === error) return;
    this.thrown = { error, kind, owner: (member ?? owner ?? library)?.reference, location };
  }

  /** One pass over some libraries. A pass inside another is part of the work on that one's library. */
  each<Note>(libraries: readonly Library[], work: (library: Library) => Note): Note[] {
    const { reuse } = this;
    const pass = this.#current ? undefined : `${this.#transform}.${this.#passes++}`;
    this.hasFullPass ||= !this.codeEdits;
    this.hasLaterPasses ||= this.#passes > 1;
    if (!reuse || !pass) return libraries.map((library) => work(library));
    reuse.beginPass(pass, this.#results);
    const notes = libraries.map((library) => {
      const isKept = reuse.keeps(library);
      const fresh = !isKept || reuse.replays(library) ? this.#do(library, work) : undefined;
      const done = fresh && !isKept ? fresh : reuse.recall(library, pass);
      if (!isKept) reuse.remember(library, pass, done);
      this.places += done.places;
      this.#work.push(done);
      return done.note as Note;
    });
    this.#results.push(notes.filter((note) => !isEmpty(note)));
    return notes;
  }

  /** Promises that later passes use the results so far only through `summary`, so that they are redone only if it changes. */
  summarize(summary: unknown): void {
    this.#results = [summary];
  }

  #do(library: Library, work: (library: Library) => unknown): Work {
    const { lookups: outer, places } = this;
    const lookups = new Lookups();
    Object.assign(this, { lookups, places: 0 });
    this.#current = library;
    try {
      const result = work(library);
      // The result goes through JSON now, so that a fresh one and a remembered one are the same.
      const note: unknown = result === undefined ? undefined : JSON.parse(JSON.stringify(result));
      return {
        note,
        places: this.places,
        paths: [...lookups.paths],
        misses: [...lookups.misses.values()],
      };
    } finally {
      Object.assign(this, { lookups: outer, places });
      this.#current = undefined;
    }
  }
}
