/** `dart-build/kernel`: reads, edits and writes Dart kernel (.dill) files. See docs/kernel.md. */
export { type ComponentHeader, isKernel, splitComponents } from "./binary/container.ts";
export type { Body, Builder } from "./builders/builder.ts";
export type { ArgumentsLike, CallOptions } from "./builders/calls.ts";
export type { ConstantLike } from "./builders/constants.ts";
export type { ClassSpec, ConstructorSpec, FieldSpec, ProcedureSpec } from "./builders/declarations.ts";
export type { FunctionSpec } from "./builders/functions.ts";
export type { Value } from "./builders/values.ts";
export { pragmasOf } from "./model/annotations.ts";
export type { Class } from "./model/class.ts";
export { constantKey, constantParts, mapConstantParts } from "./model/constant-parts.ts";
export { constantsEqual, constantValue } from "./model/constant-values.ts";
export type { FunctionNode } from "./model/function.ts";
export { type Globs, globMatcher } from "./model/glob.ts";
export type { Library } from "./model/library.ts";
export { isLowered, sourceNameOf } from "./model/lowerings.ts";
export type { Constructor, Field, Procedure } from "./model/members.ts";
export type { Miss } from "./model/misses.ts";
export {
  type Backend,
  type ComponentInfo,
  Program,
  type ReadOptions,
  readProgram,
  type WriteOptions,
} from "./model/program.ts";
export type { Reference } from "./model/reference.ts";
export type { FunctionMatch } from "./model/select.ts";
export type { Location, Source } from "./model/source.ts";
export {
  acceptsNull,
  asInstanceOf,
  functionTypeOf,
  isSubtype,
  substitute,
  upperBound,
} from "./model/type-algebra.ts";
export { print } from "./print/printer.ts";
export { supportedFormats } from "./schema/formats.ts";
export type {
  Arguments,
  Constant,
  DartType,
  Declaration,
  Expression,
  FunctionType,
  Initializer,
  InterfaceType,
  Member,
  Node,
  Statement,
  TypeParameter,
  Variable,
} from "./schema/nodes.ts";
export type { Kind } from "./schema/schema.ts";
export type { Context, Inspector, Visitor } from "./traverse/visitor.ts";
