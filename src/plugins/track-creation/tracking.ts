import { BuildError } from "../../api.ts";
import type {
  Class,
  Constant,
  DartType,
  Field,
  FunctionNode,
  Library,
  Location,
  Member,
  Procedure,
  Program,
  Reference,
  Variable,
} from "../../kernel/index.ts";
import type { TrackCreationOptions } from "./index.ts";

const WIDGETS = "package:flutter/src/widgets";
const FLUTTER = {
  base: `${WIDGETS}/framework.dart#Widget`,
  interface: `${WIDGETS}/widget_inspector.dart#_HasCreationLocation`,
  factory: `${WIDGETS}/widget_inspector.dart#_WidgetFactory`,
};

/** The name that Flutter's tracker uses, so that code which it has transformed already is recognised. */
export const PARAMETER = "$creationLocationd_0dea112b090073317d4";

export function parameterOf({ named }: FunctionNode): Variable | undefined {
  return named.find(({ name }) => name === PARAMETER);
}

function refusal(problem: string, hint: string): BuildError {
  return new BuildError({ code: "transform-signature", message: `track-creation: ${problem}.`, hint });
}

/** The classes that the options name, checked. */
export class Tracking {
  readonly base: Class;
  readonly interface: Class;
  readonly factoryAnnotation: string;
  readonly locationType: DartType;
  /** The field of `base` that holds the location. */
  readonly field: Field;
  readonly #getter: Procedure;
  readonly #locationClass: Class;
  readonly #tracked = new Map<Reference, boolean>();

  constructor(
    readonly program: Program,
    options: TrackCreationOptions,
  ) {
    const missing = (["base", "interface"] as const).filter(
      (key) => !options[key] && !program.find(FLUTTER[key]),
    );
    if (missing.length > 0) {
      throw new BuildError({
        code: "transform-no-match",
        message: "track-creation: the program does not import Flutter's widgets.",
        hint: `To track a class of your own, set ${missing.map((key) => `"${key}"`).join(" and ")}.`,
      });
    }
    this.base = program.class(options.base ?? FLUTTER.base);
    this.interface = program.class(options.interface ?? FLUTTER.interface);
    this.factoryAnnotation = options.factory ?? FLUTTER.factory;
    if (options.factory && !program.find(options.factory)) program.member(options.factory);

    const [getter, ...others] = [...this.interface.fields, ...this.interface.procedures].filter(
      ({ isStatic }) => !isStatic,
    );
    const isGetter = getter?.kind === "Procedure" && getter.procedureKind === "getter";
    const type = isGetter ? getter.function.returnType : undefined;
    if (!isGetter || others.length > 0 || type?.kind !== "InterfaceType" || type.nullability !== "nullable") {
      throw refusal(
        `${this.interface} must declare one getter of a nullable class, and nothing else`,
        `Write: abstract class ${this.interface.name} { Location? get location; }`,
      );
    }
    this.#getter = getter;
    this.#locationClass = type.class.declaration as Class;
    this.locationType = type;
    this.field = this.#findField() ?? this.#addField();
  }

  /** Through `extends` alone: a class that only implements the base has no constructor of it to call. */
  isTracked(reference: Reference): boolean {
    let isTracked = this.#tracked.get(reference);
    if (isTracked === undefined) {
      const owner = reference.libraryUri.startsWith("dart:") ? undefined : reference.declaration;
      isTracked = owner?.kind === "Class" && owner.isSubclassOf(this.base);
      this.#tracked.set(reference, isTracked);
    }
    return isTracked;
  }

  /** A class that implements the base, as a mock does, is promised to have the getter too. Its answer is null. */
  completeImplementers({ classes }: Library): void {
    const { name, library } = this.#getter;
    for (const owner of classes) {
      if (owner.isAbstract || !owner.isSubtypeOf(this.base)) continue;
      if (owner.superclasses.some((parent) => this.#declaredIn(parent))) continue;
      const returns = this.locationType;
      owner.addProcedure({ name, privateTo: library, procedureKind: "getter", returns, body: () => null });
    }
  }

  /** The Dart object for a place. No constructor runs: the fields that the class has are filled in by name. */
  constant(location: Location | undefined, name: string): Constant {
    const { constants } = this.program.builder;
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
  #findField(): Field | undefined {
    const { name } = this.#getter;
    const own = this.#declaredIn(this.base);
    if (!own) return undefined;
    if (own.kind === "Field" && this.base.isSubtypeOf(this.interface) && !own.initializer) {
      const isSetBy = ({ function: node }: { function: FunctionNode }): boolean =>
        !node.canTakeNamed || !!parameterOf(node);
      if (this.base.constructors.every(isSetBy)) return own;
    }
    throw refusal(
      `${this.base} has a member "${name}" of its own`,
      `Rename it, or the getter of ${this.interface}.`,
    );
  }

  #declaredIn({ members }: Class): Member | undefined {
    const { name, nameLibrary } = this.#getter;
    return members.find((member) => member.name === name && member.nameLibrary === nameLibrary);
  }

  #addField(): Field {
    const { name, library } = this.#getter;
    const field = this.base.addField({ name, privateTo: library, type: this.locationType, isFinal: true });
    this.base.interfaces.push(this.program.builder.types.of(this.interface));
    return field;
  }
}
