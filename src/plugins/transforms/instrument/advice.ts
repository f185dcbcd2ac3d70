import {
  functionTypeOf,
  isSubtype,
  type Library,
  type Procedure,
  type Program,
  print,
} from "../../../kernel/index.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";

/** What all uses of this plugin in a program share. */
const RUNTIME = "dart-build:instrument";

/**
 * A `bool Function(String)` that calls the advice, unless advice is running already: whatever advice calls may be
 * instrumented too, and would call it again without end. It returns whether the call is advised.
 */
export function guardedAdvice(program: Program, advice: Procedure | undefined): Procedure {
  const runtime = runtimeLibrary(program);
  const { types } = program.builder;
  const busy = program.field(`${RUNTIME}#isAdvising`);
  return runtime.addProcedure({
    name: `advise${runtime.procedures.length}`,
    parameters: { member: types.string },
    returns: types.bool,
    body: ({ member }, b) => [
      b.if(b.get(busy), b.return(false)),
      ...(advice ? [b.set(busy, true), b.tryFinally(b.call(advice, [member]), b.set(busy, false))] : []),
      b.return(true),
    ],
  });
}

export function findAdvice(program: Program, path: string): Procedure {
  const advice = program.procedure(path);
  const { types } = program.builder;
  const type = functionTypeOf(advice.function);
  const isFunction = advice.isStatic && advice.procedureKind === "method";
  if (isFunction && isSubtype(type, types.function([types.string], types.void))) return advice;
  const { location } = advice;
  throw new BuildError({
    code: "transform-signature",
    message: `instrument: ${path} ${isFunction ? `has the type ${print(type)}` : "is no top-level or static function"}, so it cannot be advice.`,
    hint: `Declare it as: void ${advice.name}(String member).`,
    ...(location && { location }),
  });
}

function runtimeLibrary(program: Program): Library {
  const known = program.findLibrary(RUNTIME);
  if (known?.isEditable) return known;
  const library = program.addLibrary(RUNTIME);
  library.addField({ name: "isAdvising", type: program.builder.types.bool, initializer: false });
  return library;
}
