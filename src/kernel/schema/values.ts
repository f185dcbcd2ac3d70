/** Types and constants. Many places share one, so they are never edited: a change makes a copy. */
import {
  boolean,
  child,
  choice,
  computed,
  constant,
  expression,
  flags,
  leaf,
  list,
  node,
  optionalReference,
  record,
  reference,
  string,
  type,
  typeParameters,
  uint,
} from "./fields.ts";

const nullability = choice("undetermined", "nullable", "nonNullable");
const types = list(type);
const namedTypes = list(child("NamedType"));

export const dartTypes = {
  InterfaceType: record(
    { nullability, class: reference, types },
    { forms: [{ tag: 96, implies: { types: [] } }, { tag: 93 }] },
  ),
  FunctionType: record(
    {
      nullability,
      typeParameters,
      requiredCount: uint,
      parameterCount: computed("node.positional.length + node.named.length"),
      positional: types,
      named: namedTypes,
      returnType: type,
    },
    {
      scopes: ["typeParameters"],
      forms: [
        {
          tag: 97,
          implies: {
            typeParameters: [],
            named: [],
            requiredCount: computed("node.positional.length"),
            parameterCount: computed("node.positional.length"),
          },
        },
        { tag: 94 },
      ],
    },
  ),
  TypeParameterType: node(95, { nullability, parameter: leaf("typeParameter") }),
  RecordType: node(100, { nullability, positional: types, named: namedTypes }),
  ExtensionType: node(103, { nullability, declaration: reference, types, erasure: type }),
  FutureOrType: node(107, { nullability, type }),
  IntersectionType: node(99, { left: type, right: type }),
  TypedefType: node(
    87,
    { nullability, typedef: reference, types },
    { lowered: "Use the type that it stands for." },
  ),
  NeverType: node(98, { nullability }),
  NullType: node(152, {}),
  DynamicType: node(91, {}),
  VoidType: node(92, {}),
  InvalidType: node(90, {}),
};

export const constants = {
  NullConstant: node(0, {}),
  BoolConstant: node(1, { value: boolean }),
  IntConstant: node(2, { value: leaf("int") }),
  DoubleConstant: node(3, { value: leaf("double") }),
  StringConstant: node(4, { value: string }),
  SymbolConstant: node(5, { library: optionalReference, name: string }),
  MapConstant: node(6, { keyType: type, valueType: type, entries: list(child("ConstantEntry")) }),
  ListConstant: node(7, { elementType: type, elements: list(constant) }),
  SetConstant: node(13, { elementType: type, elements: list(constant) }),
  InstanceConstant: node(8, { class: reference, types, fields: list(child("ConstantField")) }),
  RecordConstant: node(17, {
    positional: list(constant),
    named: list(child("NamedConstant")),
    recordType: type,
  }),
  TypeLiteralConstant: node(11, { type }),
  InstantiationConstant: node(9, { tearOff: constant, types }),
  StaticTearOffConstant: node(10, { target: reference }),
  ConstructorTearOffConstant: node(15, { target: reference }),
  RedirectingFactoryTearOffConstant: node(16, { target: reference }),
  TypedefTearOffConstant: node(
    14,
    { typeParameters, tearOff: constant, types },
    { scopes: ["typeParameters"], lowered: "Use b.tearOff()." },
  ),
  UnevaluatedConstant: node(12, { expression }, { lowered: "Build the finished value with b.constants." }),
};

export const valueParts = {
  NamedType: record({ name: string, type, flags: flags("byte", "isRequired") }),
  ConstantEntry: record({ key: constant, value: constant }),
  ConstantField: record({ field: reference, value: constant }),
  NamedConstant: record({ name: string, value: constant }),
};
