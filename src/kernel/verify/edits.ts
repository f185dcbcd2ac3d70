import type { Library } from "../model/library.ts";
import type { Program } from "../model/program.ts";

export class EditChecker {
  constructor(readonly program: Program) {}
  check(libraries: Library[]): Library[] {
    const edited = libraries.filter((library) => library.isEditable && library.slot.hasNewEdits());
    for (const library of edited) library.slot.accept();
    return edited;
  }
}
