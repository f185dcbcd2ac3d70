import type { Kind } from "./schema.ts";

export interface Format {
  /** The Dart release that writes it. */
  readonly dart: string;
  /** Fields of the schema that it does not store, each with the value that a reader should see. */
  readonly lacks: { readonly [K in Kind]?: Readonly<Record<string, unknown>> };
}

const implicitThis = { receiver: { kind: "ThisExpression", offset: -1 } };

/** The schema describes the newest format. An older one is the list of its differences. */
export const formats: ReadonlyMap<number, Format> = new Map<number, Format>([
  [
    127,
    {
      dart: "3.11",
      lacks: {
        SuperPropertyGet: implicitThis,
        SuperPropertySet: implicitThis,
        SuperMethodInvocation: implicitThis,
        AbstractSuperPropertyGet: implicitThis,
        AbstractSuperPropertySet: implicitThis,
        AbstractSuperMethodInvocation: implicitThis,
        FunctionExpression: { id: 0 },
        FunctionDeclaration: { id: 0 },
        InvalidInitializer: { flags: 0 },
      },
    },
  ],
  [130, { dart: "3.12", lacks: {} }],
]);

/** The kernel formats that this library reads and writes, with the Dart release of each. */
export const supportedFormats: readonly { readonly version: number; readonly dart: string }[] = [
  ...formats,
].map(([version, { dart }]) => ({ version, dart }));
