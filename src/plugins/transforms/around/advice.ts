import {
  type Builder,
  type DartType,
  functionTypeOf,
  type InterfaceType,
  isSubtype,
  type Library,
  type Procedure,
  type Program,
  print,
  type TypeParameter,
} from "../../../kernel/index.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import { guardLateCalls } from "./late-calls.ts";

/** What all uses of this plugin in a program share. */
const RUNTIME = "dart-build:around";

export const argumentsType = ({ types }: Builder): InterfaceType => types.list(types.nullable(types.object));

/** The types that advice deals in. `result` is `R`, or `Future<T>`. */
function signature(
  b: Builder,
  isAsync: boolean,
): {
  parameter: TypeParameter;
  result: DartType;
  parameters: Record<"member" | "self" | "args" | "proceed", DartType>;
} {
  const { types } = b;
  const anything = types.nullable(types.object);
  const name = isAsync ? "T" : "R";
  const parameter = b.node("TypeParameter", {
    name,
    variance: "undeclared",
    bound: anything,
    defaultType: types.dynamic,
  });
  const result = isAsync ? types.future(types.parameter(parameter)) : types.parameter(parameter);
  const args = argumentsType(b);
  return {
    parameter,
    result,
    parameters: { member: types.string, self: anything, args, proceed: types.function([args], result) },
  };
}

export function findAdvice(program: Program, path: string, isAsync: boolean): Procedure {
  const advice = program.procedure(path);
  const b = program.builder;
  const { parameter, result, parameters } = signature(b, isAsync);
  const wanted = { ...b.types.function(Object.values(parameters), result), typeParameters: [parameter] };
  const type = functionTypeOf(advice.function);
  const isFunction = advice.isStatic && advice.procedureKind === "method";
  if (isFunction && isSubtype(type, wanted)) return advice;
  const { location } = advice;
  const returned = isAsync ? "Future<T>" : "R";
  throw new BuildError({
    code: "transform-signature",
    message: `around: ${path} ${isFunction ? `has the type ${print(type)}` : "is no top-level or static function"}, so it cannot be "${isAsync ? "asyncAdvice" : "advice"}".`,
    hint: `Declare it as: ${returned} ${advice.name}<${parameter.name}>(String member, Object? self, List<Object?> args, ${returned} Function(List<Object?>) proceed).`,
    ...(location && { location }),
  });
}

/**
 * A function like the advice, which calls it unless advice is running already: what advice calls, such as
 * `self.toString()`, may be advised too, and would call it again without end. What `proceed` calls is advised.
 */
export function guardedAdvice(program: Program, advice: Procedure, isAsync: boolean): Procedure {
  const runtime = runtimeLibrary(program);
  const busy = program.field(`${RUNTIME}#isAdvising`);
  const { parameter, result, parameters } = signature(program.builder, isAsync);
  const guarded = runtime.addProcedure({
    name: `advise${runtime.procedures.length}`,
    parameters,
    returns: result,
    body: ({ member, self, args, proceed }, b) => {
      const count = b.variable("count", b.types.int, b.property(args, "length"));
      const checked = b.closure({
        parameters: { given: args.type },
        returns: result,
        body: ({ given }) => {
          const was = b.variable("was", b.types.bool, b.get(busy));
          const length = (): ReturnType<Builder["property"]> => b.property(given, "length");
          const complaint = b.concat(
            member,
            " takes ",
            count,
            " arguments, but proceed was given ",
            length(),
          );
          return [
            b.if(b.not(b.equals(length(), count)), b.throw(b.new("dart:core#ArgumentError", [complaint]))),
            b.declare(was),
            b.set(busy, false),
            b.tryFinally(b.return(b.callValue(proceed, [given])), b.set(busy, was)),
          ];
        },
      });
      const advised = b.call(advice, [member, self, args, checked], {
        types: [b.types.parameter(parameter)],
      });
      return [
        b.if(b.get(busy), b.return(b.callValue(proceed, [args]))),
        b.declare(count),
        b.set(busy, true),
        b.tryFinally(b.return(advised), b.set(busy, false)),
      ];
    },
  });
  guarded.function.typeParameters.push(parameter);
  guardLateCalls(advice, runtime.procedures[0] as Procedure);
  return guarded;
}

function runtimeLibrary(program: Program): Library {
  const known = program.libraries().findLast(({ uri }) => uri === RUNTIME);
  if (known) return known;
  const library = program.addLibrary(RUNTIME);
  const { types } = program.builder;
  const busy = library.addField({ name: "isAdvising", type: types.bool, initializer: false });
  const { parameter, result } = signature(program.builder, false);
  const unadvised = library.addProcedure({
    name: "unadvised",
    parameters: { call: types.function([], result) },
    returns: result,
    body: ({ call }, b) => {
      const was = b.variable("was", types.bool, b.get(busy));
      return [b.declare(was), b.set(busy, true), b.tryFinally(b.return(b.callValue(call)), b.set(busy, was))];
    },
  });
  unadvised.function.typeParameters.push(parameter);
  return library;
}
