import type {
  Class,
  Constant,
  DartType,
  Field,
  FunctionNode,
  Location,
  Member,
  Procedure,
  Variable,
} from "../../../kernel/index.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";

/** The name that the compiler's tracker uses, so that code which it has transformed already is recognised. */
export const PARAMETER = "$creationLocationd_0dea112b090073317d4";

export function parameterOf({ named }: FunctionNode): Variable | undefined {
  return named.find(({ name }) => name === PARAMETER);
}

function refusal(problem: string, hint: string): BuildError {
  return new BuildError({ code: "transform-signature", message: `track-creation: ${problem}.`, hint });
}

/** The interface through which a program reads an object's location. */
export class Marker {
  readonly locationType: DartType;
  readonly #getter: Procedure;
  readonly #locationClass: Class;

  constructor(readonly declaration: Class) {
    const [getter, ...others] = [...declaration.fields, ...declaration.procedures].filter(
      ({ isStatic }) => !isStatic,
    );
    const isGetter = getter?.kind === "Procedure" && getter.procedureKind === "getter";
    const type = isGetter ? getter.function.returnType : undefined;
    if (!isGetter || others.length > 0 || type?.kind !== "InterfaceType" || type.nullability !== "nullable") {
      throw refusal(
        `${declaration} must declare one getter of a nullable class, and nothing else`,
        `Write: abstract class ${declaration.name} { Location? get location; }`,
      );
    }
    this.#getter = getter;
    this.#locationClass = type.class.declaration as Class;
    this.locationType = type;
  }

  /** The Dart object for a place. No constructor runs: the fields that the class has are filled in by name. */
  constant(location: Location | undefined, name: string): Constant {
    const { constants } = this.declaration.reference.program.builder;
    if (!location) return constants.of(null);
    const values = Object.entries({
      file: location.file,
      line: location.line,
      column: location.column,
      name,
    });
    const known = values.filter(([key]) => this.#locationClass.findInstanceMember(key)?.kind === "Field");
    return constants.instance(this.#locationClass, Object.fromEntries(known));
  }

  /** It is there already if the compiler's own tracker has run, or a hot reload left the base class alone. */
  fieldIn(base: Class): Field {
    const own = this.#declaredIn(base);
    if (!own) return this.#addField(base);
    if (own.kind === "Field" && base.isSubtypeOf(this.declaration) && !own.initializer) {
      const isSetBy = ({ function: node }: { function: FunctionNode }): boolean =>
        !node.canTakeNamed || !!parameterOf(node);
      if (base.constructors.every(isSetBy)) return own;
    }
    throw refusal(
      `${base} has a member "${own.name}" of its own`,
      `Rename it, or the getter of ${this.declaration}.`,
    );
  }

  /** Gives a class that has no location a getter that says so. */
  completeImplementer(owner: Class): void {
    if (owner.superclasses.some((parent) => this.#declaredIn(parent))) return;
    const { name, library } = this.#getter;
    owner.addProcedure({
      name,
      privateTo: library,
      procedureKind: "getter",
      returns: this.locationType,
      body: () => null,
    });
  }

  #declaredIn({ members }: Class): Member | undefined {
    const { name, nameLibrary } = this.#getter;
    return members.find((member) => member.name === name && member.nameLibrary === nameLibrary);
  }

  #addField(base: Class): Field {
    const { name, library, reference } = this.#getter;
    const field = base.addField({ name, privateTo: library, type: this.locationType, isFinal: true });
    base.interfaces.push(reference.program.builder.types.of(this.declaration));
    return field;
  }
}
