import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import type { Library } from "../model/library.ts";
import { Questions } from "../model/misses.ts";
import type { Program } from "../model/program.ts";
import type { Reference } from "../model/reference.ts";
import type { Location } from "../model/source.ts";
import type { Context } from "../traverse/visitor.ts";
import type { Work } from "./record.ts";
import type { Reuse } from "./reuse.ts";

interface Thrown {
  readonly error: unknown;
  readonly kind: string;
  readonly owner: Reference | undefined;
  readonly location: Location | undefined;
}

const isEmpty = (note: unknown): boolean => note === undefined || (Array.isArray(note) && note.length === 0);

/** What each transform does and asks while it runs, in all and for each library. */
export class Journal {
  /** Undefined while no transform runs. */
  questions: Questions | undefined;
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
  #transform = -1;
  #passes = 0;
  #learnt: unknown[] = [];
  #work: Work[] = [];
  #current: Library | undefined;

  begin(isOptional: boolean): void {
    this.questions = new Questions();
    this.isOptional = isOptional;
    this.#transform++;
    this.#passes = 0;
    this.#learnt = [];
    this.#work = [];
  }

  /** Returns the warnings about what matched nothing. */
  end(program: Program): Diagnostic[] {
    const { questions = new Questions() } = this;
    this.questions = undefined;
    for (const path of questions.paths.keys()) this.paths.add(path);
    for (const { paths, misses } of this.#work) {
      for (const [path, need] of paths) questions.ask(path, need);
      for (const miss of misses) questions.misses.set(miss.message, miss);
    }
    return this.isOptional || program.isIncremental ? [] : questions.warnings(program);
  }

  /** Returns how many libraries the transform has changed. */
  noteEdits(edited: readonly Library[]): number {
    return this.reuse?.noteEdits(this.#transform, edited) ?? edited.length;
  }

  /** Called before a library is edited through its methods. */
  willEdit(library: Library): void {
    if (this.questions && library !== this.#current) this.reuse?.noteReach(this.#current, library);
  }

  noteThrow(error: unknown, kind: string, { member, class: owner, library, location }: Context): void {
    if (this.thrown && this.thrown.error === error) return;
    this.thrown = { error, kind, owner: (member ?? owner ?? library)?.reference, location };
  }

  /** One pass over some libraries. A pass inside another is part of the work on that one's library. */
  each<Note>(libraries: readonly Library[], work: (library: Library) => Note): Note[] {
    const { reuse } = this;
    const pass = this.#current ? undefined : `${this.#transform}.${this.#passes++}`;
    this.hasLaterPasses ||= this.#passes > 1;
    if (!reuse || !pass) return libraries.map((library) => work(library));
    reuse.beginPass(pass, this.#learnt);
    const notes = libraries.map((library) => {
      const isKept = reuse.keeps(library);
      const fresh = !isKept || reuse.replays(library) ? this.#do(library, work) : undefined;
      const done = fresh && !isKept ? fresh : reuse.recall(library, pass);
      if (!isKept) reuse.remember(library, pass, done);
      this.places += done.places;
      this.#work.push(done);
      return done.note as Note;
    });
    this.#learnt.push(notes.filter((note) => !isEmpty(note)));
    return notes;
  }

  #do(library: Library, work: (library: Library) => unknown): Work {
    const { questions: outer, places } = this;
    const questions = new Questions();
    Object.assign(this, { questions, places: 0 });
    this.#current = library;
    try {
      const result = work(library);
      // It is the same now as it will be when it is recalled.
      const note: unknown = result === undefined ? undefined : JSON.parse(JSON.stringify(result));
      return {
        note,
        places: this.places,
        paths: [...questions.paths],
        misses: [...questions.misses.values()],
      };
    } finally {
      Object.assign(this, { questions: outer, places });
      this.#current = undefined;
    }
  }
}
