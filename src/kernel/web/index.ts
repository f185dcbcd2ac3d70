/**
 * The compilers for the web finish only code in the shapes that their own front ends write. A transform need not know
 * those shapes: they are restored here, in the libraries that it edited.
 */
import type { Library } from "../model/library.ts";
import type { Field } from "../model/members.ts";
import type { Program } from "../model/program.ts";
import type { Reference } from "../model/reference.ts";
import { acceptsNull } from "../model/type-algebra.ts";
import type { Node, Variable } from "../schema/nodes.ts";
import { kinds, schema } from "../schema/schema.ts";
import type { Context } from "../traverse/visitor.ts";
import { restoreAsyncFunctions } from "./async-functions.ts";
import { keepParametersOutOfTry } from "./constructors.ts";
import { hoistSuspensions } from "./hoisting.ts";
import { equipTryStatements } from "./try-statements.ts";

const PASSES = {
  dart2js: [importWhatIsUsed, keepParametersOutOfTry, declareVariables, fitOffsets],
  dart2wasm: [initializeFields, restoreAsyncFunctions, hoistSuspensions, equipTryStatements, fitOffsets],
};

export function lowerForWeb(program: Program): void {
  const { backend } = program;
  if (backend === "vm") return;
  for (const library of program.libraries().filter(({ slot }) => slot.isEdited)) {
    for (const lower of PASSES[backend]) lower(library);
    library.slot.accept();
  }
}

/** dart2js leaves out each library that no chain of imports leads to. */
function importWhatIsUsed(library: Library): void {
  const used = new Set<Reference>();
  const note = (node: { target: Reference } | { class: Reference }): unknown =>
    used.add(("target" in node ? node.target : node.class).library);
  library.visit({
    StaticGet: note,
    StaticSet: note,
    StaticInvocation: note,
    ConstructorInvocation: note,
    StaticTearOffConstant: note,
    InstanceConstant: note,
    InterfaceType: note,
  });
  for (const { target } of library.dependencies) used.delete(target);
  const { builder } = library.reference.program;
  // dart2js always has the private ones, and dart:core.
  for (const target of used)
    if (/^dart:(?!_|core$)/.test(target.name))
      library.dependencies.push(builder.node("LibraryDependency", { target }));
}

/**
 * dart2js takes the variable of a `Let` for a plain value, which nothing assigns to and no closure holds. It also names
 * a closure's fields after the variables in them.
 */
function declareVariables(library: Library): void {
  const shared = new Set<Variable>();
  library.transform({
    VariableSet: ({ variable }) => void shared.add(variable),
    VariableGet({ variable }, _, { ancestors }) {
      const boundary = ancestors.findLast(
        (node) => node.kind === "FunctionNode" || (node.kind === "Let" && node.variable === variable),
      );
      if (boundary?.kind !== "Let") shared.add(variable);
    },
    Let: ({ variable, body }, b) =>
      shared.has(variable) ? b.blockExpression(b.declare(variable), body) : undefined,
  });
  for (const variable of shared) variable.name ||= "#t";
}

/** dart2wasm takes a constructor that leaves a field without a value for one that never returns. */
function initializeFields({ classes, reference }: Library): void {
  for (const { fields, constructors } of classes) {
    const isLeftOut = (field: Field): boolean =>
      constructors.some(
        ({ initializers }) =>
          !initializers.some(
            (each) =>
              each.kind === "RedirectingInitializer" ||
              (each.kind === "FieldInitializer" && each.field === field.reference),
          ),
      );
    for (const field of fields)
      if (!field.initializer && acceptsNull(field.type) && isLeftOut(field))
        field.initializer = reference.program.builder.null();
  }
}

/** For each kind that has any, the properties that hold a place in the source. */
const OFFSETS = new Map(
  kinds.flatMap((kind) => {
    const keys = Object.entries(schema[kind].fields).flatMap(([key, field]) =>
      field.is === "leaf" && field.codec === "offset" ? [key] : [],
    );
    return keys.length > 0 ? [[kind, keys] as const] : [];
  }),
);

/** To write a source map, both compilers look up each place, and fail on one beyond its file or a declaration without. */
function fitOffsets(library: Library): void {
  const { program } = library.reference;
  function fit(node: Node, _: unknown, { fileUri = "" }: Context): void {
    const last = program.source(fileUri)?.lineStarts.at(-1) ?? 0;
    const least = "reference" in node ? 0 : -1;
    const places = node as unknown as Record<string, number>;
    for (const key of OFFSETS.get(node.kind) ?? []) {
      const offset = places[key] as number;
      if (offset > last || offset < least) places[key] = least;
    }
  }
  library.visit(Object.fromEntries([...OFFSETS.keys()].map((kind) => [kind, fit])));
}
