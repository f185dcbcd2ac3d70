import type { FunctionNode } from "../model/function.ts";
import { acceptsNull, DYNAMIC, VOID } from "../model/type-algebra.ts";
import type { DartType, Statement, Variable } from "../schema/nodes.ts";
import { categories } from "../schema/schema.ts";
import type { Body, Builder } from "./builder.ts";
import { type ConstantLike, toConstant } from "./constants.ts";
import { create } from "./create.ts";
import type { Value } from "./values.ts";

/** A type alone means a default of `null`. */
export type OptionalParameter =
  DartType | { readonly type: DartType; readonly default?: ConstantLike; readonly required?: boolean };

/** The parameters of a new function or constructor. */
export interface ParameterSpecs<Name extends string> {
  /** The types of the required positional parameters, by name and in order. */
  readonly parameters?: { readonly [Key in Name]?: DartType };
  /**
   * The named parameters, by name. Each is a type, which gives it the default `null`, or `{ type, default?,
   * required? }`.
   */
  readonly named?: { readonly [Key in Name]?: OptionalParameter };
}

/** Given the parameters by name. */
export type Scoped<Name extends string, Result> = (parameters: Record<Name, Variable>, b: Builder) => Result;

/** The argument of `b.closure`. */
export interface FunctionSpec<Name extends string> extends ParameterSpecs<Name> {
  /** The return type. The default is `void`, or `dynamic` if the body is one value or `async` is set. */
  readonly returns?: DartType;
  /** Makes the function asynchronous, or a generator. */
  readonly async?: "async" | "async*" | "sync*";
  /** Gives the function's statements, or one value for it to return. */
  readonly body: Scoped<Name, Body | Value>;
}

export function parameter(name: string, spec: OptionalParameter): Variable {
  const { type, default: value = null, required = false } = "kind" in spec ? { type: spec } : spec;
  // The VM reads a default from the constant table; a literal will not do.
  const initializer = create("ConstantExpression", { type, constant: toConstant(value) });
  return create("Variable", {
    name,
    type,
    initializer,
    isRequired: required,
    hasDeclaredInitializer: value !== null,
  });
}

export function signature<Name extends string>(
  b: Builder,
  spec: ParameterSpecs<Name>,
): [FunctionNode, Record<Name, Variable>] {
  const { offset } = b;
  const positional = Object.entries(spec.parameters ?? {}).map(([name, type]) =>
    b.variable(name, type as DartType),
  );
  const named = Object.entries(spec.named ?? {}).map(([name, options]) =>
    parameter(name, options as OptionalParameter),
  );
  const node = create("FunctionNode", {
    offset,
    endOffset: offset,
    positional,
    named,
    requiredCount: positional.length,
    returnType: VOID,
  });
  return [
    node,
    Object.fromEntries(node.parameters.map((variable) => [variable.name, variable])) as Record<
      Name,
      Variable
    >,
  ];
}

export function buildFunction<Name extends string>(b: Builder, spec: FunctionSpec<Name>): FunctionNode {
  const [node, parameters] = signature(b, spec);
  const body = spec.body(parameters, b);
  const isValue =
    !Array.isArray(body) && !Object.hasOwn(categories.Statement, (body as Statement | null)?.kind ?? "");
  node.body = isValue ? b.return(body as Value) : b.block(body as Body);
  node.returnType = spec.returns ?? (isValue || spec.async ? DYNAMIC : VOID);
  if (spec.async) {
    node.asyncMarker = node.sourceAsyncMarker = spec.async;
    node.emittedType = emittedType(node.returnType, b);
  }
  return node;
}

/** The `T` of `Future<T>`, `Stream<T>` or `Iterable<T>`. */
function emittedType(returned: DartType, b: Builder): DartType {
  if (returned.kind === "FutureOrType") return returned.type;
  if (returned.kind === "InterfaceType") return returned.types[0] ?? b.types.nullable(b.types.object);
  return acceptsNull(returned) ? returned : DYNAMIC;
}
