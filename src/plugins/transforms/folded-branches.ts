/**
 * dart2wasm's front end works out a condition such as `isOn()`, given `bool isOn() => false;`, and deletes the call and
 * the dead branch. A transform that changes `isOn`, or its calls, would then miss that place without knowing.
 */
import { readFileSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import {
  type Expression,
  type Library,
  type Location,
  type Member,
  type Node,
  type Program,
  print,
  type Reference,
  readProgram,
  sharesNewerFormat,
} from "../../kernel/internal.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { locateSources } from "./sources.ts";

/** The members whose value the front end knows, and that a transform has changed or named. Each has that plugin's name. */
export type Suspects = Record<string, string>;

/** Adds those of the transform that has just run. */
export function noteSuspects(
  suspects: Suspects,
  plugin: string,
  edited: readonly Library[],
  program: Program,
  unedited: Program,
): void {
  const original = ({ reference }: { reference: Reference }): Node | undefined =>
    reference.within(unedited.root).declaration;
  const named = [...program.journal.paths].flatMap((path) => program.find(path) ?? []).map(original);
  const members = edited.flatMap((library) => (original(library) as Library | undefined)?.members ?? []);
  const isChanged = (member: Member): boolean => {
    const now = member.reference.within(program.root).declaration;
    return !now || print(now) !== print(member);
  };
  for (const member of [...named.filter(isKnown), ...members.filter(isKnown).filter(isChanged)])
    suspects[String(member)] ??= plugin;
}

/** The expression that the front end takes for the value of a use of this. */
function definitionOf(node: Node | undefined): Expression | undefined {
  switch (node?.kind) {
    case "Variable":
      return (node.isFinal && node.initializer) || undefined;
    case "Field":
      return (node.isStatic && node.isFinal && node.initializer) || undefined;
    case "Procedure":
      return node.isStatic ? definitionOf(node.function) : undefined;
    case "FunctionNode":
      return node.parameters.length === 0 && node.body?.kind === "ReturnStatement"
        ? (node.body.value ?? undefined)
        : undefined;
    default:
      return undefined;
  }
}

/** Whether the front end may know a member's value. It errs towards yes, which costs only a second compile. */
function isKnown(node: Node | undefined): node is Member {
  const seen = new Set<Node>();
  const defines = (declaration: Node | undefined): boolean => {
    const value = definitionOf(declaration);
    if (!value) return false;
    return seen.size === seen.add(value).size || evaluates(value);
  };
  const evaluates = (value: Expression): boolean => {
    switch (value.kind) {
      case "StaticGet":
        return defines(value.target.declaration);
      case "StaticInvocation":
        return String(value.target) === "dart:core#identical" || defines(value.target.declaration);
      case "LogicalExpression":
        return evaluates(value.left);
      case "ConditionalExpression":
        return evaluates(value.condition);
      case "InstanceGet":
      case "InstanceInvocation":
        return evaluates(value.receiver);
      default:
        return !/^(List|Map|Set)Literal$|^(Constructor|Function|Dynamic)Invocation$|^Throw$/.test(value.kind);
    }
  };
  return defines(node);
}

interface Branch {
  readonly location: Location | undefined;
  readonly suspect: string;
}

/** The branches whose conditions depend on a suspect, by their places. */
function branchesOn(suspects: Suspects, program: Program, hasAsserts: boolean): Map<string, Branch> {
  const localFunctions = new Map<Node, Node>();
  function suspectIn(value: Expression | undefined, seen: Set<Node>): string | undefined {
    if (!value || seen.size === seen.add(value).size) return undefined;
    let found: string | undefined;
    const member = ({ target }: { target: Reference }): void => {
      const name = String(target);
      found ??= Object.hasOwn(suspects, name) ? name : suspectIn(definitionOf(target.declaration), seen);
    };
    const local = ({ variable }: Node<"VariableGet" | "LocalFunctionInvocation">): void => {
      found ??= suspectIn(definitionOf(localFunctions.get(variable) ?? variable), seen);
    };
    program.builder.visit(value, {
      StaticGet: member,
      StaticInvocation: member,
      VariableGet: local,
      LocalFunctionInvocation: local,
    });
    return found;
  }

  const branches = new Map<string, Branch>();
  for (const library of program.libraries()) {
    const note = ({ condition }: Node<"IfStatement" | "ConditionalExpression">, fileUri = ""): void => {
      const suspect = suspectIn(condition, new Set());
      const location = program.location(fileUri, condition.offset);
      if (suspect) branches.set(`${fileUri} ${condition.offset}`, { suspect, location });
    };
    library.visit({
      FunctionDeclaration: { enter: (node) => void localFunctions.set(node.variable, node.function) },
      AssertStatement: { enter: () => hasAsserts },
      IfStatement: (node, _, { fileUri }) => note(node, fileUri),
      ConditionalExpression: (node, _, { fileUri }) => note(node, fileUri),
    });
  }
  return branches;
}

/** Compares the kernel that the transforms got with one that has all of its branches, and fails if a suspect's is gone. */
export async function checkBranches(
  suspects: Suspects,
  kernel: HashedFile,
  complete: HashedFile,
  build: Build,
): Promise<void> {
  const hasAsserts = build.mode === "debug";
  await build.step({
    name: "find deleted branches",
    inputs: { "the kernels": [kernel, complete], "what the transforms changed": suspects, hasAsserts },
    run() {
      const [kept, all] = [kernel, complete].map(({ path }) => {
        const bytes = readFileSync(path);
        return readProgram(bytes, { tryNewerFormat: sharesNewerFormat(bytes, () => bytes) });
      }) as [Program, Program];
      locateSources(all, build);
      const left = branchesOn(suspects, kept, hasAsserts);
      const lost = [...branchesOn(suspects, all, hasAsserts)].flatMap(([place, it]) =>
        left.has(place) ? [] : it,
      );
      if (lost[0]) throw refusal(lost[0], lost, suspects, all);
      return null;
    },
  });
}

function refusal(
  { suspect, location }: Branch,
  lost: readonly Branch[],
  suspects: Suspects,
  program: Program,
): BuildError {
  const others = [...new Set(lost.map((branch) => branch.suspect))].filter((name) => name !== suspect);
  return new BuildError({
    code: "transform-branch-deleted",
    message: [
      `${suspects[suspect]} cannot reach this use of ${suspect}: the front end of ${program.backend} has worked out the condition, and deleted it.`,
      ...(others.length > 0 ? [`The same goes for ${others.join(", ")}.`] : []),
    ].join("\n"),
    hint: "Write it as a function or getter with a body in braces, which the front end leaves alone. Or leave it out of the transform.",
    location: location && program.onDisk(location),
    plugin: suspects[suspect],
  });
}
