/** The messages and methods of Bazel's Remote Execution API v2, with only the fields that dart-build uses. */
import protobuf from "protobufjs/light.js";

type Field = readonly [id: number, type: string, rule?: "repeated"];

const MESSAGES = {
  Empty: {},
  Any: { value: [2, "bytes"] },
  Duration: { seconds: [1, "int64"] },
  Status: { code: [1, "int32"], message: [2, "string"] },
  Digest: { hash: [1, "string"], sizeBytes: [2, "int64"] },
  // A platform's property and an environment variable have the same fields.
  Pair: { name: [1, "string"], value: [2, "string"] },
  Platform: { properties: [1, "Pair", "repeated"] },

  Action: {
    commandDigest: [1, "Digest"],
    inputRootDigest: [2, "Digest"],
    timeout: [6, "Duration"],
    doNotCache: [7, "bool"],
    platform: [10, "Platform"],
  },
  Command: {
    arguments: [1, "string", "repeated"],
    environmentVariables: [2, "Pair", "repeated"],
    platform: [5, "Platform"],
    workingDirectory: [6, "string"],
    outputPaths: [7, "string", "repeated"],
  },
  Directory: {
    files: [1, "FileNode", "repeated"],
    directories: [2, "DirectoryNode", "repeated"],
    symlinks: [3, "SymlinkNode", "repeated"],
  },
  FileNode: { name: [1, "string"], digest: [2, "Digest"], isExecutable: [4, "bool"] },
  DirectoryNode: { name: [1, "string"], digest: [2, "Digest"] },
  SymlinkNode: { name: [1, "string"], target: [2, "string"] },
  ActionResult: {
    outputFiles: [2, "OutputFile", "repeated"],
    exitCode: [4, "int32"],
    stdoutRaw: [5, "bytes"],
    stdoutDigest: [6, "Digest"],
    stderrRaw: [7, "bytes"],
    stderrDigest: [8, "Digest"],
  },
  OutputFile: { path: [1, "string"], digest: [2, "Digest"], isExecutable: [4, "bool"] },

  GetCapabilitiesRequest: { instanceName: [1, "string"] },
  ServerCapabilities: { executionCapabilities: [2, "ExecutionCapabilities"] },
  ExecutionCapabilities: {
    digestFunction: [1, "int32"],
    execEnabled: [2, "bool"],
    digestFunctions: [5, "int32", "repeated"],
  },
  FindMissingBlobsRequest: { instanceName: [1, "string"], blobDigests: [2, "Digest", "repeated"] },
  FindMissingBlobsResponse: { missingBlobDigests: [2, "Digest", "repeated"] },
  ReadRequest: { resourceName: [1, "string"], readOffset: [2, "int64"] },
  ReadResponse: { data: [10, "bytes"] },
  WriteRequest: {
    resourceName: [1, "string"],
    writeOffset: [2, "int64"],
    finishWrite: [3, "bool"],
    data: [10, "bytes"],
  },
  GetActionResultRequest: { instanceName: [1, "string"], actionDigest: [2, "Digest"] },
  UpdateActionResultRequest: {
    instanceName: [1, "string"],
    actionDigest: [2, "Digest"],
    actionResult: [3, "ActionResult"],
  },
  ExecuteRequest: { instanceName: [1, "string"], skipCacheLookup: [3, "bool"], actionDigest: [6, "Digest"] },
  // The request of both WaitExecution and CancelOperation.
  OperationName: { name: [1, "string"] },
  Operation: {
    name: [1, "string"],
    metadata: [2, "Any"],
    done: [3, "bool"],
    error: [4, "Status"],
    response: [5, "Any"],
  },
  ExecuteOperationMetadata: { stage: [1, "int32"] },
  ExecuteResponse: { result: [1, "ActionResult"], cachedResult: [2, "bool"], status: [3, "Status"] },
} as const satisfies Record<string, Record<string, Field>>;

type Messages = typeof MESSAGES;
export type MessageName = keyof Messages;

interface Scalars {
  string: string;
  bytes: Uint8Array;
  bool: boolean;
  int32: number;
  int64: number;
}
type ValueOf<Type> = Type extends MessageName ? Message<Type> : Scalars[Type & keyof Scalars];

/** Any field may be missing: one with its default value is not sent. */
export type Message<Name extends MessageName> = {
  readonly [Key in keyof Messages[Name]]?: Messages[Name][Key] extends readonly [
    number,
    infer Type,
    ...infer Rule,
  ]
    ? (Rule extends [] ? ValueOf<Type> : readonly ValueOf<Type>[]) | undefined
    : never;
};

const root = new protobuf.Root();
for (const [name, fields] of Object.entries<Record<string, Field>>(MESSAGES)) {
  const entries = Object.entries(fields).map(([key, [id, type, rule]]) => [key, { id, type, rule }]);
  root.add(protobuf.Type.fromJSON(name, { fields: Object.fromEntries(entries) }));
}

export function encode<Name extends MessageName>(name: Name, message: Message<Name>): Buffer {
  const bytes = root.lookupType(name).encode(message).finish();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Throws if the bytes are not such a message. */
export function decode<Name extends MessageName>(name: Name, bytes: Uint8Array): Message<Name> {
  const type = root.lookupType(name);
  return type.toObject(type.decode(bytes), { longs: Number }) as Message<Name>;
}

const API = "build.bazel.remote.execution.v2";

/** Each method's service, request and response. */
export const METHODS = {
  GetCapabilities: [`${API}.Capabilities`, "GetCapabilitiesRequest", "ServerCapabilities"],
  FindMissingBlobs: [
    `${API}.ContentAddressableStorage`,
    "FindMissingBlobsRequest",
    "FindMissingBlobsResponse",
  ],
  GetActionResult: [`${API}.ActionCache`, "GetActionResultRequest", "ActionResult"],
  UpdateActionResult: [`${API}.ActionCache`, "UpdateActionResultRequest", "Empty"],
  Execute: [`${API}.Execution`, "ExecuteRequest", "Operation"],
  WaitExecution: [`${API}.Execution`, "OperationName", "Operation"],
  CancelOperation: ["google.longrunning.Operations", "OperationName", "Empty"],
  Read: ["google.bytestream.ByteStream", "ReadRequest", "ReadResponse"],
  Write: ["google.bytestream.ByteStream", "WriteRequest", "Empty"],
} as const satisfies Record<string, readonly [string, MessageName, MessageName]>;

export type Method = keyof typeof METHODS;
export type RequestOf<M extends Method> = Message<(typeof METHODS)[M][1]>;
export type ResponseOf<M extends Method> = Message<(typeof METHODS)[M][2]>;
