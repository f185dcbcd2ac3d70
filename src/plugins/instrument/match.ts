import { BuildError } from "../../api.ts";
import { suggest } from "../../compat.ts";
import {
  type Constructor,
  constantValue,
  type Globs,
  globMatcher,
  type Library,
  type Member,
  type Procedure,
  type Program,
} from "../../kernel/index.ts";
import type { InstrumentMatch } from "./index.ts";

export type Advisable = Procedure | Constructor;

/** The functions that a pattern selects, with the copies that classes hold of those in mixins. */
export function select(program: Program, match: InstrumentMatch): Advisable[] {
  const [isClass, isMember] = [nameMatcher(match.class), nameMatcher(match.member)];
  const candidates = program
    .members(match.library)
    .filter((member): member is Advisable => isWritten(member.origin));
  const inClass = candidates.filter(({ origin }) => isClass(origin.reference.className ?? ""));
  const named = inClass.filter(({ origin }) => isMember(origin.reference.memberName ?? ""));
  const { annotation } = match;
  const selected = annotation
    ? named.filter(({ origin }) => isAnnotated(program, origin, annotation))
    : named;
  if (selected.length > 0 || program.isIncremental) return selected;

  const names = (members: Advisable[], part: "className" | "memberName"): Set<string> =>
    new Set(members.flatMap(({ origin }) => origin.reference[part] ?? []));
  let hint = `None of them is annotated with ${annotation}.`;
  if (program.libraries(match.library).length === 0)
    hint = libraryHint(String(match.library), program.libraries());
  else if (candidates.length === 0) hint = "The libraries that match declare no function with a body.";
  else if (inClass.length === 0)
    hint = `No class matches. ${suggest(String(match.class), names(candidates, "className"))}`;
  else if (named.length === 0)
    hint = `No member matches. ${suggest(String(match.member), names(inClass, "memberName"))}`;
  else if (annotation && !program.find(annotation)) hint = `The program has no ${annotation}.`;
  throw new BuildError({
    code: "transform-no-match",
    message: `instrument: ${JSON.stringify(match)} matches no function.`,
    hint,
  });
}

function libraryHint(wanted: string, libraries: readonly Library[]): string {
  if (wanted.startsWith("dart:"))
    return "The platform's libraries cannot be edited. replace-calls changes the calls to them.";
  const known = libraries.map(({ uri, path }) => (uri.startsWith("package:") ? uri : (path ?? uri)));
  const globs = wanted.includes("*") ? known.map((name) => name.replace(/\/.*/, "/**")) : known;
  return `No library that the app imports matches. ${suggest(wanted, new Set(globs))}`;
}

/** The operators `/` and `~/` are names, but a glob would see folders in them. */
function nameMatcher(globs: Globs = "**"): (name: string) => boolean {
  const flat = (name: string): string => name.replaceAll("/", "÷");
  const matches = globMatcher([globs].flat().map(flat));
  return (name) => matches(flat(name));
}

/** Whether a person wrote it. What the front end adds only forwards to such a function, which is advised itself. */
function isWritten(member: Member): boolean {
  if (member.kind === "Field" || member.isSynthetic || member.isExternal) return false;
  if (member.kind === "Constructor") return true;
  return (
    member.stubKind === "regular" &&
    !member.isAbstract &&
    !member.function.redirectsTo &&
    !member.reference.memberName?.includes("#") &&
    !(member.enclosingClass?.isEnum && member.name === "_enumToString") &&
    !isEvaluatedByCompiler(member)
  );
}

/** The AOT compiler runs such a getter itself, and fails if it has side effects. */
function isEvaluatedByCompiler({ annotations }: Procedure): boolean {
  return annotations.some((annotation) => {
    const constant = "constant" in annotation ? annotation.constant : undefined;
    if (constant?.kind !== "InstanceConstant" || !constant.class.is("dart:core", "pragma")) return false;
    return (constantValue(constant) as { name: string }).name.startsWith("vm:platform-const");
  });
}

function isAnnotated(program: Program, member: Advisable, path: string): boolean {
  const { className, libraryUri } = member.reference;
  const owner = member.enclosingClass ?? (className && program.findLibrary(libraryUri)?.find(className));
  return [member, owner].some((node) => node && program.annotation(node, path));
}
