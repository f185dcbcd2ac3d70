import { BuildError } from "../../api.ts";
import {
  acceptsNull,
  type Constructor,
  type FunctionType,
  functionTypeOf,
  isSubtype,
  type Procedure,
  type Program,
  print,
} from "../../kernel/index.ts";

export type Callable = Procedure | Constructor;

export const isMethod = (callable: Callable): boolean => callable.kind === "Procedure" && !callable.isStatic;

function refusal(problem: string, hint: string): BuildError {
  return new BuildError({ code: "transform-signature", message: `replace-calls: ${problem}.`, hint });
}

export function findCallable(program: Program, path: string): Callable {
  const found = program.find(path)?.kind === "Class" ? program.member(`${path}.new`) : program.member(path);
  if (found.kind === "Constructor") return found;
  if (found.kind === "Procedure" && !["getter", "setter"].includes(found.procedureKind)) return found;
  throw refusal(
    `${path} is a field or accessor, so it has no calls`,
    "Name a function, method or constructor.",
  );
}

export function checkOriginal(from: Callable): void {
  const target = from.function.redirectsTo?.target;
  if (target)
    throw refusal(`the compiler has sent the calls of ${from} to ${target}`, `Replace ${target} instead.`);
}

/** The type of a static function that could stand in for it. */
function typeOf(callable: Callable): FunctionType {
  const type = functionTypeOf(callable.function);
  const owner = callable.enclosingClass;
  if (owner && callable.kind === "Constructor")
    return { ...type, typeParameters: owner.typeParameters, returnType: owner.thisType };
  if (!owner || !isMethod(callable)) return type;
  return { ...type, positional: [owner.thisType, ...type.positional], requiredCount: type.requiredCount + 1 };
}

/** Compiled code trusts static types, so every call that `from` allows must be right for `to`. */
export function checkReplacement(from: Callable, to: Callable | null): void {
  const wanted = typeOf(from);
  if (!to) {
    if (acceptsNull(wanted.returnType)) return;
    throw refusal(
      `the calls of ${from} cannot be removed, because it returns ${print(wanted.returnType)}`,
      'Set "to" to a function that returns such a value.',
    );
  }
  if (isMethod(to))
    throw refusal(`${to} is an instance method, and has no receiver`, "Name a top-level or static function.");
  if (isSubtype(typeOf(to), wanted)) return;
  throw refusal(
    `${to} cannot stand in for ${from}, because it has the type ${print(typeOf(to))}`,
    `Give it the type ${print(wanted)}.`,
  );
}
