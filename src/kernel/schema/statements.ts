import {
  boolean,
  child,
  computed,
  expression,
  flags,
  leaf,
  list,
  node,
  offset,
  optional,
  record,
  statement,
  type,
  variable,
} from "./fields.ts";

const block = { scopes: ["variables"] } as const;

export const statements = {
  ExpressionStatement: node(61, { expression }),
  Block: node(62, { offset, endOffset: offset, statements: list(statement) }, block),
  AssertBlock: node(81, { statements: list(statement) }, block),
  EmptyStatement: node(63, {}),
  AssertStatement: node(64, {
    condition: expression,
    startOffset: offset,
    endOffset: offset,
    message: optional(expression),
  }),
  LabeledStatement: node(65, { offset, body: statement }, { declares: "labels", scopes: ["labels"] }),
  BreakStatement: node(66, { offset, target: leaf("label") }),
  WhileStatement: node(67, { offset, condition: expression, body: statement }),
  DoStatement: node(68, { offset, body: statement, condition: expression }),
  ForStatement: node(
    69,
    {
      offset,
      variables: list(variable),
      condition: optional(expression),
      updates: list(expression),
      body: statement,
    },
    block,
  ),
  ForInStatement: record(
    { offset, bodyOffset: offset, variable, iterable: expression, body: statement, isAsync: boolean },
    {
      ...block,
      forms: [
        { tag: 70, implies: { isAsync: false } },
        { tag: 80, implies: { isAsync: true } },
      ],
      lowered: "Use b.forIn(), which loops over the iterator.",
    },
  ),
  SwitchStatement: node(
    71,
    {
      offset,
      isExhaustive: boolean,
      expression,
      type: optional(type),
      cases: list(child("SwitchCase"), { declares: "switchCases" }),
    },
    { scopes: ["switchCases"] },
  ),
  ContinueSwitchStatement: node(72, { offset, target: leaf("switchCase") }),
  IfStatement: node(73, { offset, condition: expression, whenTrue: statement, whenFalse: statement }),
  ReturnStatement: node(74, { offset, value: optional(expression) }),
  TryCatch: node(75, {
    offset,
    body: statement,
    flags: flags("byte", computed("node.catches.some((clause) => clause.stackTrace)"), "isSynthetic"),
    catches: list(child("Catch")),
  }),
  TryFinally: node(76, { offset, body: statement, finalizer: statement }),
  YieldStatement: node(77, { offset, flags: flags("byte", "isYieldStar"), value: expression }),
  VariableDeclaration: node(78, { variable }),
  FunctionDeclaration: node(79, { offset, variable, id: leaf("closureId"), function: child("FunctionNode") }),
};

export const statementParts = {
  SwitchCase: record({ offset, values: list(child("CaseValue")), isDefault: boolean, body: statement }),
  CaseValue: record({ offset, value: expression }),
  Catch: record(
    { offset, guard: type, exception: optional(variable), stackTrace: optional(variable), body: statement },
    block,
  ),
};
