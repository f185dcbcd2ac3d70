import type {
  Arguments,
  Expression,
  FunctionNode,
  Inspector,
  Member,
  Program,
  Reference,
  Variable,
} from "../../../kernel/index.ts";
import { asFilePath, combine, folderOf, MAX_TEXTS, type Texts, textsOfConstant, UNKNOWN } from "./texts.ts";

/** These give the same place as their first argument or their receiver, or one of its items. */
const SAME_PLACE =
  /^(Uri\.(parse|tryParse|file)|_Uri\.file|File\.new|Directory\.new|toUri|normalize|absolute|canonicalize)$/;
const SAME_AS_RECEIVER = /^(absolute|uri|toString|normalizePath|iterator|current|first|last|\[\])$/;

const ADDS_TO_LIST = /^(add|addAll|insert|insertAll|\[\]=)$/;

export interface TracedProgram {
  readonly kernel: Program;
  /** The entry point's file name, which `Platform.script` stands for. */
  readonly script: string;
  /** The members in the files whose text has this word. */
  membersMentioning(word: string): readonly Member[];
  /** Is told of each member that the value passes through. */
  onMember(member: Member): void;
}

/** Follows a URI or path back through variables, parameters, fields and calls, to the strings that it is made of. */
export class Tracer {
  /** The file offset of each `Isolate.resolvePackageUri` that the value has passed through. */
  readonly resolves: number[] = [];
  readsScript = false;
  /** Whether the value has led to code that this kernel does not hold. */
  isCutShort = false;
  /** What each variable is given. A parameter's callers are searched only if it is reached. */
  readonly #sources = new Map<Variable, (() => Texts)[]>();
  readonly #indexed = new Set<Member>();
  readonly #following = new Set<unknown>();

  constructor(private readonly program: TracedProgram) {}

  /** The texts of an expression that stands in `member`. */
  trace(expression: Expression, member: Member): Texts {
    this.#index(member);
    this.program.onMember(member);
    return this.#textsOf(expression);
  }

  #textsOf(node: Expression): Texts {
    switch (node.kind) {
      case "StringLiteral":
        return [node.value];
      case "NullLiteral":
        return [];
      case "ConstantExpression":
        return textsOfConstant(node.constant);
      case "StringConcatenation":
        return this.#joined(node.parts, "");
      case "ConditionalExpression":
        return this.#any([node.whenTrue, node.whenFalse]);
      case "NullCheck":
      case "AsExpression":
      case "AwaitExpression":
        return this.#textsOf(node.operand);
      case "Let":
        return this.#textsOf(node.body);
      case "VariableGet":
        return this.#once(node.variable, () => this.#textsOfVariable(node.variable));
      case "FunctionExpression":
        return this.#any(this.#returnsOf(node.function));
      case "FunctionInvocation":
        return this.#textsOf(node.receiver);
      case "StaticGet":
      case "StaticInvocation":
      case "ConstructorInvocation":
        if (node.target.qualifiedName.startsWith("Isolate.resolve")) this.resolves.push(node.offset);
        return this.#textsOfStatic(node.target, "arguments" in node ? node.arguments.positional : []);
      case "InstanceGet":
      case "InstanceInvocation":
        return this.#textsOfInstance(node, "arguments" in node ? node.arguments.positional : []);
      default: {
        const items = itemsOf(node);
        return items ? this.#any(items) : UNKNOWN;
      }
    }
  }

  #textsOfVariable(variable: Variable): Texts {
    const sources = this.#sources.get(variable) ?? [];
    const { initializer } = variable;
    if (!initializer && sources.length === 0) return UNKNOWN;
    return [...(initializer ? this.#textsOf(initializer) : []), ...sources.flatMap((source) => source())];
  }

  #textsOfStatic(target: Reference, args: readonly Expression[]): Texts {
    if (!/^(dart:|package:path\/)/.test(target.libraryUri)) return this.#textsOfDeclaration(target);
    const name = target.qualifiedName;
    if (name === "Platform.script") {
      this.readsScript = true;
      return [this.program.script];
    }
    if (/^(Directory\.current|Uri\.base|current)$/.test(name)) return ["./"];
    if (/\._literal\d$/.test(name)) return this.#any(args);
    if (name === "join") return this.#joined(args, "/");
    const first = args[0] ? this.#textsOf(args[0]) : UNKNOWN;
    if (name === "dirname") return first.map(folderOf);
    // In machine code, only these resolve, and only to themselves.
    if (name.startsWith("Isolate.resolve"))
      return first.map((text) => (/(\.dart|\/)$/.test(text) ? text : "?:"));
    if (name.endsWith("fromUri")) return first.map(asFilePath);
    return SAME_PLACE.test(name) ? first : UNKNOWN;
  }

  #textsOfInstance(
    { receiver, name, target }: { receiver: Expression; name: string; target: Reference },
    args: readonly Expression[],
  ): Texts {
    if (!target.libraryUri.startsWith("dart:"))
      return this.#withOverrides(target, name).flatMap((each) => this.#textsOfDeclaration(each));
    if (name === "+") return this.#joined([receiver, ...args], "");
    const items = name === "join" ? itemsOf(receiver) : undefined;
    if (items) return this.#joined(items, "/");
    if (name === "path" || name === "toFilePath") return this.#textsOf(receiver).map(asFilePath);
    if (name === "parent") return this.#textsOf(receiver).map(folderOf);
    if (!name.startsWith("resolve") || !args[0]) {
      // The receiver is followed even if the result is unknown, since it may come from the script's URI.
      const texts = this.#textsOf(receiver);
      return SAME_AS_RECEIVER.test(name) ? texts : UNKNOWN;
    }
    return combine(this.#textsOf(receiver), this.#textsOf(args[0]), (base, path) =>
      /^(\w+:|\/)/.test(path) ? path : (base.endsWith("/") ? base : `${folderOf(base)}/`) + path,
    );
  }

  /** An instance member, unless it is abstract, and those that override it. */
  #withOverrides(target: Reference, name: string): Reference[] {
    const owner = target.owner?.declaration;
    const implementations = this.program
      .membersMentioning(name)
      .filter((member) => member.name === name && member.reference.group !== "@setters")
      .filter((member) => member.kind === "Field" || member.function.body)
      .filter(({ enclosingClass }) => owner?.kind === "Class" && enclosingClass?.isSubtypeOf(owner));
    return implementations.length > 0 ? implementations.map(({ reference }) => reference) : [target];
  }

  #textsOfDeclaration({ declaration: member }: Reference): Texts {
    if (member?.kind === "Procedure" && member.function.body)
      return this.#once(member, () =>
        this.#returnsOf(member.function).flatMap((value) => this.trace(value, member)),
      );
    if (member?.kind !== "Field") return this.#cutShort();
    return this.#once(member, () => {
      const texts = member.initializer ? [...this.trace(member.initializer, member)] : [];
      for (const other of this.program.membersMentioning(member.name)) {
        const note = (field: Reference, value: Expression | undefined): void => {
          if (value && field.declaration === member) texts.push(...this.trace(value, other));
        };
        other.visit({
          InstanceInvocation: ({ receiver, name, arguments: { positional } }) => {
            const isField = receiver.kind === "StaticGet" || receiver.kind === "InstanceGet";
            if (isField && ADDS_TO_LIST.test(name)) note(receiver.target, positional.at(-1));
          },
          FieldInitializer: ({ field, value }) => note(field, value),
          InstanceSet: ({ target, value }) => note(target, value),
          StaticSet: ({ target, value }) => note(target, value),
        });
      }
      const constants = this.#constantValuesOf(member);
      return texts.length + constants.length > 0 ? [...texts, ...constants] : this.#cutShort();
    });
  }

  /** The compiler has already run a constant's constructor, so no call shows what its field holds. */
  #constantValuesOf(field: Member): Texts {
    const texts: string[] = [];
    for (const other of this.#usersOfClass(field)) {
      other.visit({
        InstanceConstant({ fields }) {
          for (const each of fields)
            if (each.field === field.reference) texts.push(...textsOfConstant(each.value));
        },
      });
    }
    return texts;
  }

  /** The members that may make an instance of a member's class, or of one of its subclasses. */
  #usersOfClass({ enclosingClass: owner }: Member): Set<Member> {
    const classes = new Set(owner ? [owner] : []);
    const users = new Set<Member>();
    // The loop also visits the classes that it adds.
    for (const { name } of classes) {
      for (const user of this.program.membersMentioning(name)) {
        users.add(user);
        if (owner && user.enclosingClass?.isSubtypeOf(owner)) classes.add(user.enclosingClass);
      }
    }
    return users;
  }

  /** What the callers of `member` pass for one parameter. */
  #passedTo(member: Member, pick: (args: Arguments) => Expression | undefined): Texts {
    const { memberName = "" } = member.reference;
    const owner = member.enclosingClass;
    if (memberName === "main" && !owner) return UNKNOWN;
    // A call through an interface names the member that this one overrides.
    const isMeant = ({ declaration: called }: Reference): boolean =>
      called === member ||
      (called?.kind === "Procedure" &&
        called.name === member.name &&
        called.enclosingClass !== undefined &&
        owner?.isSubtypeOf(called.enclosingClass) === true);
    const callers =
      member.kind === "Constructor" || memberName === "new"
        ? this.#usersOfClass(member)
        : this.program.membersMentioning(memberName);
    const texts: string[] = [];
    let isCalled = false;
    for (const caller of callers) {
      const note = ({
        target,
        arguments: args,
      }: {
        target: Reference | null;
        arguments: Arguments;
      }): void => {
        if (!target || !isMeant(target)) return;
        const value = pick(args);
        isCalled = true;
        if (value) texts.push(...this.trace(value, caller));
      };
      // Whoever holds the function as a value may pass it anything.
      const asValue = ({ target }: { target: Reference }): void => {
        if (isMeant(target)) texts.push(...UNKNOWN);
      };
      caller.visit({
        StaticInvocation: note,
        InstanceInvocation: note,
        SuperMethodInvocation: note,
        ConstructorInvocation: note,
        SuperInitializer: note,
        RedirectingInitializer: note,
        InstanceTearOff: asValue,
        StaticTearOffConstant: asValue,
        ConstructorTearOffConstant: asValue,
      });
    }
    return isCalled ? texts : this.#cutShort();
  }

  #cutShort(): Texts {
    this.isCutShort = true;
    return UNKNOWN;
  }

  #index(member: Member): void {
    if (this.#indexed.has(member)) return;
    this.#indexed.add(member);
    const add = (variable: Variable | undefined, source: () => Texts): void => {
      if (variable) this.#sources.set(variable, [...(this.#sources.get(variable) ?? []), source]);
    };
    const { positional = [], named = [] } = member.kind === "Field" ? {} : member.function;
    for (const [index, variable] of positional.entries())
      add(variable, () => this.#passedTo(member, (args) => args.positional[index]));
    for (const variable of named)
      add(variable, () =>
        this.#passedTo(member, (args) => args.named.find(({ name }) => name === variable.name)?.value),
      );
    const locals = new Map<Variable, FunctionNode>();
    member.visit({
      VariableSet: ({ variable, value }) => add(variable, () => this.#textsOf(value)),
      InstanceInvocation: ({ receiver, name, arguments: { positional } }) => {
        if (receiver.kind === "VariableGet" && ADDS_TO_LIST.test(name))
          add(receiver.variable, () => this.#any(positional.slice(-1)));
      },
      FunctionDeclaration: { enter: (local) => void locals.set(local.variable, local.function) },
      VariableGet: ({ variable }) => {
        for (const parameter of locals.get(variable)?.positional ?? []) add(parameter, () => UNKNOWN);
      },
      LocalFunctionInvocation: ({ variable, arguments: args }) => {
        for (const [index, value] of args.positional.entries())
          add(locals.get(variable)?.positional[index], () => this.#textsOf(value));
      },
    });
  }

  #returnsOf(fn: FunctionNode): Expression[] {
    const values: Expression[] = [];
    const visitor: Inspector = {
      ReturnStatement({ value }, _, context) {
        if (value && (context.function ?? fn) === fn) values.push(value);
      },
    };
    this.program.kernel.walk(fn, visitor, false);
    return values;
  }

  /** A value that leads back to itself adds nothing new. */
  #once(key: unknown, follow: () => Texts): Texts {
    if (this.#following.has(key)) return [];
    this.#following.add(key);
    const texts = [...new Set(follow())];
    this.#following.delete(key);
    return texts.length > MAX_TEXTS ? UNKNOWN : texts;
  }

  #any(values: readonly Expression[]): Texts {
    return values.flatMap((value) => this.#textsOf(value));
  }

  #joined(parts: readonly Expression[], separator: string): Texts {
    const [first = [], ...rest] = parts
      .map((part) => this.#textsOf(part))
      .filter((texts) => texts.length > 0);
    return rest.reduce((texts, next) => combine(texts, next, (a, b) => a + separator + b), first);
  }
}

/** The VM's compiler turns a short list into a call. */
function itemsOf(node: Expression): readonly Expression[] | undefined {
  if (node.kind === "ListLiteral") return node.elements;
  const isList = node.kind === "StaticInvocation" && /^_literal\d$/.test(node.target.memberName ?? "");
  return isList ? node.arguments.positional : undefined;
}
