import protobuf from "protobufjs/light.js";

export interface OutputFile {
  readonly path: string;
  readonly digest: { readonly hash: string; readonly sizeBytes: number };
}

/** The fields that are needed of the Remote Execution API's message. Servers such as bazel-remote validate it. */
const ActionResult = protobuf.Root.fromJSON({
  nested: {
    ActionResult: { fields: { outputFiles: { id: 2, type: "OutputFile", rule: "repeated" } } },
    OutputFile: { fields: { path: { id: 1, type: "string" }, digest: { id: 2, type: "Digest" } } },
    Digest: { fields: { hash: { id: 1, type: "string" }, sizeBytes: { id: 2, type: "int64" } } },
  },
}).lookupType("ActionResult");

export function encodeActionResult(outputFiles: readonly OutputFile[]): Uint8Array {
  return ActionResult.encode({ outputFiles }).finish();
}

/** Throws if the bytes are not such a message. Any field may be missing. */
export function decodeActionResult(bytes: Uint8Array): Partial<OutputFile>[] {
  return ActionResult.toObject(ActionResult.decode(bytes), { longs: Number, arrays: true }).outputFiles;
}
