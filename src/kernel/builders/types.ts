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

  get dynamic(): DartType {
    return DYNAMIC;
  }

  get void(): DartType {
    return VOID;
  }

  get null(): DartType {
    return NULL;
  }

  get never(): DartType {
    return NEVER;
  }

  get object(): InterfaceType {
    return this.platform("dart:core", "Object");
  }

  get bool(): InterfaceType {
    return this.platform("dart:core", "bool");
  }

  get int(): InterfaceType {
    return this.platform("dart:core", "int");
  }

  get double(): InterfaceType {
    return this.platform("dart:core", "double");
  }

  get string(): InterfaceType {
    return this.platform("dart:core", "String");
  }

  list(element: DartType): InterfaceType {
    return this.platform("dart:core", "List", element);
  }

  map(key: DartType, value: DartType): InterfaceType {
    return this.platform("dart:core", "Map", key, value);
  }

  future(value: DartType): InterfaceType {
    return this.platform("dart:async", "Future", value);
  }

  /** The type of a class. Type arguments that are left out take their defaults. */
  of(target: ClassLike, types: readonly DartType[] = []): InterfaceType {
    const { reference, typeParameters } = toClass(this.#program, target);
    const filled = [...types, ...typeParameters.slice(types.length).map(({ defaultType }) => defaultType)];
    return create("InterfaceType", { nullability: "nonNullable", class: reference, types: filled });
  }

  nullable(type: DartType): DartType {
    return nullable(type);
  }

  function(positional: readonly DartType[], returnType: DartType): FunctionType {
    return create("FunctionType", {
      nullability: "nonNullable",
      requiredCount: positional.length,
      positional,
      returnType,
    });
  }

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
