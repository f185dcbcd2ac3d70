import type { Library } from "../model/library.ts";
import { Questions } from "../model/misses.ts";
import type { Reference } from "../model/reference.ts";
import type { Location } from "../model/source.ts";
import type { Context } from "../traverse/visitor.ts";

interface Thrown {
  readonly error: unknown;
  readonly kind: string;
  readonly owner: Reference | undefined;
  readonly location: Location | undefined;
}

/** What a transform does and asks while it runs. */
export class Journal {
  /** Undefined while no transform runs. */
  questions: Questions | undefined;
  isOptional = false;
  places = 0;
  /** Where the innermost visitor was when it threw. */
  thrown: Thrown | undefined;

  begin(isOptional: boolean): void {
    this.questions = new Questions();
    this.isOptional = isOptional;
  }

  noteThrow(error: unknown, kind: string, { member, class: owner, library, location }: Context): void {
    if (this.thrown && this.thrown.error === error) return;
    this.thrown = { error, kind, owner: (member ?? owner ?? library)?.reference, location };
  }

  each<Note>(libraries: readonly Library[], work: (library: Library) => Note): Note[] {
    return libraries.map((library) => work(library));
  }
}
