import {
  boolean,
  child,
  choice,
  computed,
  constant,
  expression,
  type Form,
  fileUri,
  flags,
  leaf,
  list,
  memberName,
  node,
  offset,
  optional,
  optionalReference,
  record,
  reference,
  statement,
  string,
  type,
  typeParameters,
  uint,
  variable,
} from "./fields.ts";
import {
  INT_TAGS,
  SHORT_VARIABLE_GET,
  SHORT_VARIABLE_SET,
  VARIABLE_GET,
  VARIABLE_SET,
} from "./packed-tags.ts";

const args = child("Arguments");
const operands = list(expression);
const named = list(child("NamedExpression"));
/** The member that static types say is meant, and the member that it is a mere signature of, if it is one. */
const interfaceTarget = { target: reference, origin: optionalReference };
const superTarget = { target: optionalReference, origin: optionalReference };
const access = { offset, receiver: expression, ...memberName };
const instanceAccess = choice("instance", "object", "inapplicable", "nullable");
const dynamicAccess = choice("dynamic", "never", "invalid", "unresolved");

const instanceCall = {
  access: instanceAccess,
  flags: flags("byte", "isInvariant", "isBoundsSafe"),
  ...access,
  arguments: args,
  functionType: type,
  ...interfaceTarget,
};
const instanceGet = { access: instanceAccess, ...access, resultType: type, ...interfaceTarget };
const superGet = { ...access, ...superTarget };
const superSet = { ...access, value: expression, ...superTarget };
const superCall = { ...access, arguments: args, ...superTarget };
const staticCall = { offset, target: reference, arguments: args, isConst: boolean };
const collection = { offset, elementType: type, elements: operands, isConst: boolean };

const constOrNot = (tag: number, constTag: number): { forms: Form[] } => ({
  forms: [
    { tag, implies: { isConst: false } },
    { tag: constTag, implies: { isConst: true } },
  ],
});
const eightFrom = (first: number): number[] => Array.from({ length: 8 }, (_, index) => first + index);

const tearOff = { lowered: "Use b.tearOff(), which makes a constant." };
const constantOnly = { lowered: "Build the finished value with b.constants." };
const superOnly = { lowered: "Use the plain super access." };

export const expressions = {
  NullLiteral: node(43, { offset }),
  BoolLiteral: record(
    { offset, value: boolean },
    {
      forms: [
        { tag: 41, implies: { value: true } },
        { tag: 42, implies: { value: false } },
      ],
    },
  ),
  IntLiteral: record(
    { offset, value: leaf("int") },
    {
      forms: [],
      packedTags: [INT_TAGS.positive, INT_TAGS.negative, INT_TAGS.big, ...eightFrom(INT_TAGS.small)],
    },
  ),
  DoubleLiteral: node(40, { offset, value: leaf("double") }),
  StringLiteral: node(39, { offset, value: string }),
  SymbolLiteral: node(44, { offset, value: string }, { lowered: "Use b.symbol(), which makes a constant." }),
  TypeLiteral: node(45, { offset, type }),
  StringConcatenation: node(36, { offset, parts: operands }),
  ListLiteral: record(collection, constOrNot(49, 58)),
  SetLiteral: record(collection, {
    ...constOrNot(109, 110),
    lowered: "Call a factory of Set, or use b.constants.set().",
  }),
  MapLiteral: record(
    { offset, keyType: type, valueType: type, entries: list(child("MapEntry")), isConst: boolean },
    constOrNot(50, 59),
  ),
  RecordLiteral: record(
    { offset, positional: operands, named, recordType: type, isConst: boolean },
    constOrNot(104, 105),
  ),
  ConstantExpression: node(106, { offset, type, constant }),
  FileUriConstantExpression: node(108, { offset, fileUri, type, constant }),

  ThisExpression: node(46, { offset }),
  VariableGet: record(
    { offset, variable: leaf("variable"), promotedType: optional(type) },
    { forms: [], packedTags: [VARIABLE_GET, ...eightFrom(SHORT_VARIABLE_GET)] },
  ),
  VariableSet: record(
    { offset, variable: leaf("variable"), value: expression },
    { forms: [], packedTags: [VARIABLE_SET, ...eightFrom(SHORT_VARIABLE_SET)] },
  ),
  StaticGet: node(26, { offset, target: reference }),
  StaticSet: node(27, { offset, target: reference, value: expression }),
  StaticInvocation: record(staticCall, constOrNot(30, 18)),
  ConstructorInvocation: record(staticCall, constOrNot(31, 32)),

  InstanceGet: node(118, instanceGet),
  InstanceTearOff: node(121, instanceGet),
  InstanceSet: node(119, { access: instanceAccess, ...access, value: expression, ...interfaceTarget }),
  InstanceInvocation: node(120, instanceCall),
  DynamicGet: node(122, { access: dynamicAccess, ...access }),
  DynamicSet: node(123, { access: dynamicAccess, ...access, value: expression }),
  DynamicInvocation: node(124, {
    access: dynamicAccess,
    flags: flags("byte", "isImplicitCall"),
    ...access,
    arguments: args,
  }),
  SuperPropertyGet: node(24, superGet),
  SuperPropertySet: node(25, superSet),
  SuperMethodInvocation: node(29, superCall),
  FunctionInvocation: node(125, {
    access: choice("function", "functionType", "inapplicable", "nullable"),
    offset,
    receiver: expression,
    arguments: args,
    functionType: type,
  }),
  LocalFunctionInvocation: node(127, {
    offset,
    variable: leaf("variable"),
    arguments: args,
    functionType: type,
  }),
  RecordIndexGet: node(101, { offset, receiver: expression, recordType: type, index: uint }),
  RecordNameGet: node(102, { offset, receiver: expression, recordType: type, name: string }),

  EqualsNull: node(15, { offset, operand: expression }),
  EqualsCall: node(16, {
    offset,
    left: expression,
    right: expression,
    functionType: type,
    ...interfaceTarget,
  }),
  Not: node(33, { offset, operand: expression }),
  NullCheck: node(117, { offset, operand: expression }),
  LogicalExpression: node(34, { offset, left: expression, operator: choice("&&", "||"), right: expression }),
  ConditionalExpression: node(35, {
    offset,
    condition: expression,
    whenTrue: expression,
    whenFalse: expression,
    type: optional(type),
  }),
  IsExpression: node(37, { offset, operand: expression, type }),
  AsExpression: node(38, {
    offset,
    flags: flags("byte", "isTypeError", "isCovarianceCheck", "isForDynamic", "isUnchecked"),
    operand: expression,
    type,
  }),
  Throw: node(48, { offset, flags: flags("byte", "isForErrorHandling"), operand: expression }),
  Rethrow: node(47, { offset }),
  AwaitExpression: node(51, { offset, operand: expression, runtimeCheckType: optional(type) }),
  FunctionExpression: node(52, { offset, id: leaf("closureId"), function: child("FunctionNode") }),
  Instantiation: node(54, { offset, operand: expression, types: list(type) }),
  Let: node(53, { offset, variable, body: expression }, { scopes: ["variables"] }),
  BlockExpression: node(
    82,
    { offset, statements: list(statement), value: expression },
    { scopes: ["variables"] },
  ),
  LoadLibrary: node(14, { offset, dependency: leaf("dependency") }),
  CheckLibraryIsLoaded: node(13, { offset, dependency: leaf("dependency") }),
  FileUriExpression: node(116, { fileUri, offset, operand: expression }),
  InvalidExpression: node(19, { offset, message: string, operand: optional(expression) }),

  // Only outlines and the web platforms hold the rest.
  StaticTearOff: node(17, { offset, target: reference }, tearOff),
  ConstructorTearOff: node(60, { offset, target: reference }, tearOff),
  RedirectingFactoryTearOff: node(84, { offset, target: reference }, tearOff),
  TypedefTearOff: node(
    83,
    { offset, typeParameters, operand: expression, types: list(type) },
    { ...tearOff, scopes: ["typeParameters"] },
  ),
  FunctionTearOff: node(126, { offset, receiver: expression }, { lowered: "Use the function value itself." }),
  InstanceGetterInvocation: node(89, instanceCall, { lowered: "Use b.callValue(b.property(...))." }),
  RedirectingFactoryInvocation: node(
    153,
    { offset, target: reference, operand: expression },
    { lowered: "Use b.new(), which follows the redirection." },
  ),
  AbstractSuperPropertyGet: node(22, superGet, superOnly),
  AbstractSuperPropertySet: node(23, superSet, superOnly),
  AbstractSuperMethodInvocation: node(28, superCall, superOnly),
  ListConcatenation: node(111, { offset, elementType: type, parts: operands }, constantOnly),
  SetConcatenation: node(112, { offset, elementType: type, parts: operands }, constantOnly),
  MapConcatenation: node(113, { offset, keyType: type, valueType: type, parts: operands }, constantOnly),
  InstanceCreation: node(
    114,
    {
      offset,
      class: reference,
      types: list(type),
      fields: list(child("FieldValue")),
      asserts: list(statement),
      unusedArguments: operands,
    },
    constantOnly,
  ),
};

export const expressionParts = {
  Arguments: record({
    count: computed("node.positional.length + node.named.length"),
    types: list(type),
    positional: operands,
    named,
  }),
  NamedExpression: record({ name: string, value: expression }),
  MapEntry: record({ key: expression, value: expression }, { transparent: true }),
  FieldValue: record({ field: reference, value: expression }),
};
