/**
 * Compiles the schema into a reader and a writer for one format version. Each kind gets a function of its
 * own, which V8 specialises to that kind's shape; interpreting the schema is several times slower.
 * The text that is compiled comes from the schema alone, never from a file.
 */
import { Class } from "../model/class.ts";
import { FunctionNode } from "../model/function.ts";
import { Constructor, Field, Procedure } from "../model/members.ts";
import { type Format, storedSchema } from "../schema/layout.ts";
import type { Constant, DartType, Expression, Shape, Statement } from "../schema/nodes.ts";
import type { Decoder } from "./decoder.ts";
import type { Encoder } from "./encoder.ts";
import { Hidden } from "./hidden-source.ts";
import { readerSource } from "./reader-source.ts";
import { writerSource } from "./writer-source.ts";

/** The places at which hand-written code enters the compiled code. */
interface Entries {
  Library: Shape<"Library">;
  Class: Class;
  Procedure: Procedure;
  Constant: Constant;
  Statement: Statement;
  Expression: Expression;
  DartType: DartType;
}

export interface Codec {
  readonly read: { readonly [Name in keyof Entries]: (decoder: Decoder) => Entries[Name] };
  readonly write: { readonly [Name in keyof Entries]: (encoder: Encoder, node: Entries[Name]) => void };
}

const ENTRIES = ["Library", "Class", "Procedure", "Constant", "Statement", "Expression", "DartType"];
const compiled = new Map<Format, Codec>();

export function codecFor(format: Format): Codec {
  let codec = compiled.get(format);
  if (!codec) {
    const classes = { Class, Field, Constructor, Procedure, FunctionNode };
    const hidden = new Hidden(storedSchema(format));
    const compile = (source: string): never => {
      const body = `"use strict";\n${hidden.preamble()}\n${source}\nreturn { ${ENTRIES} };`;
      return new Function("classes", "bindings", body)(classes, hidden.bindings) as never;
    };
    codec = {
      read: compile(readerSource(format, hidden, Object.keys(classes))),
      write: compile(writerSource(format, hidden)),
    };
    compiled.set(format, codec);
  }
  return codec;
}
