import { absent, type Format } from "./layout.ts";

const implicitThis = { changes: { receiver: absent({ kind: "ThisExpression", offset: -1 }) } };
const noId = { changes: { id: absent(0) } };

export const format127: Format = {
  version: 127,
  dart: "3.11",
  layouts: {
    SuperPropertyGet: implicitThis,
    SuperPropertySet: implicitThis,
    SuperMethodInvocation: implicitThis,
    AbstractSuperPropertyGet: implicitThis,
    AbstractSuperPropertySet: implicitThis,
    AbstractSuperMethodInvocation: implicitThis,
    FunctionExpression: noId,
    FunctionDeclaration: noId,
    InvalidInitializer: { changes: { flags: absent(0) } },
  },
};
