import type { Class } from "../model/class.ts";
import type { Program } from "../model/program.ts";
import type { Reference } from "../model/reference.ts";
import { DYNAMIC, NEVER, NULL, upperBound, VOID } from "../model/type-algebra.ts";
import type { DartType, FunctionType, InterfaceType, TypeParameter } from "../schema/nodes.ts";
import { nullable } from "../traverse/clone.ts";
import { create } from "./create.ts";

/** A class itself, a reference to it, or its path, such as `dart:core#Duration`. */
export type ClassLike = Class | Reference | string;

export function toClass(program: Program, target: ClassLike): Class {
  if (typeof target !== "string" && target.kind === "Class") return target;
  return program.class(target.toString());
}

/** Makes types: `b.types`. */
export class TypeBuilder {
  readonly #program: Program;

  /** @internal */
  constructor(program: Program) {
    this.#program = program;
  }

  /** `dynamic` */
  get dynamic(): DartType {
    return DYNAMIC;
  }

  /** `void` */
  get void(): DartType {
    return VOID;
  }

  /** `Null` */
  get null(): DartType {
    return NULL;
  }

  /** `Never` */
  get never(): DartType {
    return NEVER;
  }

  /** `Object` */
  get object(): InterfaceType {
    return this.platform("dart:core", "Object");
  }

  /** `bool` */
  get bool(): InterfaceType {
    return this.platform("dart:core", "bool");
  }

  /** `int` */
  get int(): InterfaceType {
    return this.platform("dart:core", "int");
  }

  /** `double` */
  get double(): InterfaceType {
    return this.platform("dart:core", "double");
  }

  /** `String` */
  get string(): InterfaceType {
    return this.platform("dart:core", "String");
  }

  /** `List<element>` */
  list(element: DartType): InterfaceType {
    return this.platform("dart:core", "List", element);
  }

  /** `Map<key, value>` */
  map(key: DartType, value: DartType): InterfaceType {
    return this.platform("dart:core", "Map", key, value);
  }

  /** `Future<value>` */
  future(value: DartType): InterfaceType {
    return this.platform("dart:async", "Future", value);
  }

  /** The type of a class. Type arguments that are left out take their defaults. */
  of(target: ClassLike, types: readonly DartType[] = []): InterfaceType {
    const { reference, typeParameters } = toClass(this.#program, target);
    const filled = [...types, ...typeParameters.slice(types.length).map(({ defaultType }) => defaultType)];
    return create("InterfaceType", { nullability: "nonNullable", class: reference, types: filled });
  }

  /** `type?` */
  nullable(type: DartType): DartType {
    return nullable(type);
  }

  /** The type of a function whose parameters are all positional and required. */
  function(positional: readonly DartType[], returnType: DartType): FunctionType {
    return create("FunctionType", {
      nullability: "nonNullable",
      requiredCount: positional.length,
      positional,
      returnType,
    });
  }

  /** The type that a type parameter stands for, such as `T`. */
  parameter(parameter: TypeParameter): DartType {
    const bound = upperBound(parameter.bound);
    const excludesNull = "nullability" in bound && bound.nullability === "nonNullable";
    return create("TypeParameterType", {
      nullability: excludesNull ? "nonNullable" : "undetermined",
      parameter,
    });
  }

  /** @internal Names a class that every platform has, without decoding its library. */
  platform(uri: string, name: string, ...types: DartType[]): InterfaceType {
    return {
      kind: "InterfaceType",
      nullability: "nonNullable",
      class: this.#program.root.child(uri).child(name),
      types,
    };
  }
}
