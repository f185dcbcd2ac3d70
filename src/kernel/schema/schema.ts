import { declarations, initializers, members } from "./declarations.ts";
import { expressionParts, expressions } from "./expressions.ts";
import type { NodeSpec } from "./fields.ts";
import { statementParts, statements } from "./statements.ts";
import { constants, dartTypes, valueParts } from "./values.ts";

/** Groups of kinds that can stand in each other's place. */
export const categories = {
  Expression: expressions,
  Statement: statements,
  Initializer: initializers,
  Member: members,
  DartType: dartTypes,
  Constant: constants,
};

type Values = typeof dartTypes & typeof constants & typeof valueParts;

export type Schema = typeof declarations &
  typeof members &
  typeof initializers &
  typeof expressions &
  typeof expressionParts &
  typeof statements &
  typeof statementParts &
  Values;

export type Kind = keyof Schema;
export type ValueKind = keyof Values;
export type Category = keyof typeof categories;

const values: Values = { ...dartTypes, ...constants, ...valueParts };

export const schema: Readonly<Record<Kind, NodeSpec>> = {
  ...declarations,
  ...members,
  ...initializers,
  ...expressions,
  ...expressionParts,
  ...statements,
  ...statementParts,
  ...values,
};

export const kinds = Object.keys(schema) as Kind[];

export const isValueKind = (kind: string): boolean => Object.hasOwn(values, kind);
export const isCategory = (name: string): name is Category => Object.hasOwn(categories, name);

/** The kinds that a category has, or the one kind that `name` is. */
export function kindsOf(name: string): Kind[] {
  return (isCategory(name) ? Object.keys(categories[name]) : [name]) as Kind[];
}

/** Deeper trees are refused, so that every recursive pass fits on Node's default stack. */
export const MAX_DEPTH = 2000;
