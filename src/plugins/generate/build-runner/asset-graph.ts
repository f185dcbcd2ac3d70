import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { Globs } from "../../../system/files/globs.ts";
import { status } from "../../../system/files/status.ts";

/** What build_runner recorded about its last build. Files are named as it names them: `package|path`. */
export interface AssetGraph {
  /** Every source that it found or looked for, with a digest if it read the file. */
  readonly sources: ReadonlyMap<string, string | undefined>;
  /** Those of them that it did not find. */
  readonly missing: ReadonlySet<string>;
  /** The files that it wrote among the sources, with their digests. */
  readonly outputs: ReadonlyMap<string, string | undefined>;
  readonly failed: boolean;
}

/** Releases before 2.9 keep it in a folder named by a digest. */
export function findAssetGraphs(root: string): string[] {
  const dir = join(root, ".dart_tool", "build");
  return new Globs(dir, ["asset_graph.json", "*/asset_graph.json"]).find().map((path) => join(dir, path));
}

/** The one that was written last. */
export function findAssetGraph(root: string): string | undefined {
  return findAssetGraphs(root).sort((a, b) => (status(b)?.mtimeMs ?? 0) - (status(a)?.mtimeMs ?? 0))[0];
}

/** The format is build_runner's own affair, so a graph of a shape that is not known here gives nothing. */
export function readAssetGraph(file: string | undefined): AssetGraph | undefined {
  try {
    const json = JSON.parse(readFileSync(file ?? "", "utf8"));
    if (json.version === 24) return fromNodeLists(NodeLists.parse(json));
    if (json.version >= 30 && json.version <= 32) return fromNodes(Nodes.parse(json));
    if (json.version >= 44) return fromSteps(Steps.parse(json));
  } catch {
    // Absent, half written, or not as expected.
  }
  return undefined;
}

/** Whether a file has a digest from the graph. Older releases also hash the file's name. */
export function hasDigest(file: string, id: string, digest: string | undefined): boolean {
  if (digest === undefined || !status(file)?.isFile()) return false;
  const hash = createHash("md5").update(readFileSync(file));
  return hash.copy().digest("base64") === digest || hash.update(id, "latin1").digest("base64") === digest;
}

/** Version 24, of build_runner 2.4. A node is a list of fields, and `assetPaths` alternates paths and packages. */
const NodeLists = z.object({
  packages: z.array(z.string()),
  assetPaths: z.array(z.union([z.string(), z.number()])),
  nodes: z.array(
    z.tuple([z.number(), z.number(), z.unknown(), z.unknown(), z.nullable(z.string())], z.unknown()),
  ),
});
const [SOURCE, MISSING_SOURCE, GENERATED] = [0, 1, 2];
const [WAS_OUTPUT, IS_FAILURE, IS_HIDDEN] = [7, 8, 13];

function fromNodeLists({ packages, assetPaths, nodes }: z.infer<typeof NodeLists>): AssetGraph {
  const [sources, outputs] = [new Map<string, string | undefined>(), new Map<string, string | undefined>()];
  const missing = new Set<string>();
  for (const node of nodes) {
    const [type, index, , , digest] = node;
    const id = `${packages[Number(assetPaths[2 * index + 1])]}|${assetPaths[2 * index]}`;
    if (type === SOURCE || type === MISSING_SOURCE) sources.set(id, digest ?? undefined);
    if (type === MISSING_SOURCE) missing.add(id);
    if (type === GENERATED && node[WAS_OUTPUT] && !node[IS_HIDDEN]) outputs.set(id, digest ?? undefined);
  }
  const failed = nodes.some((node) => node[0] === GENERATED && node[IS_FAILURE] === 1);
  return { sources, missing, outputs, failed };
}

/** From version 30 on, a map or an object is a list that alternates keys and values, and a file is an index into `ids`. */
const list = z.array(z.unknown());

/** Versions 30 to 32, of build_runner 2.5 to 2.15.0. */
const Nodes = z.object({ ids: z.array(z.string()), nodes: z.array(list) });

function fromNodes({ ids, nodes }: z.infer<typeof Nodes>): AssetGraph {
  const [sources, outputs] = [new Map<string, string | undefined>(), new Map<string, string | undefined>()];
  const missing = new Set<string>();
  let failed = false;
  for (const node of nodes.map(fieldsOf)) {
    const id = z.string().parse(ids[Number(node.id)]);
    const digest = z.optional(z.string()).parse(node.digest);
    if (node.type === "source" || node.type === "missingSource") sources.set(id, digest);
    if (node.type === "missingSource") missing.add(id);
    if (node.type !== "generated") continue;
    if (digest && !fieldsOf(node.generatedNodeConfiguration).isHidden) outputs.set(id, digest);
    failed ||= fieldsOf(node.generatedNodeState).result === false;
  }
  return { sources, missing, outputs, failed };
}

/** Version 44, of build_runner 2.15.1 and 2.16. */
const Steps = z.object({
  ids: z.array(z.string()),
  buildState: z.object({
    sourceIds: list,
    missingSources: list,
    sourceContents: list,
    buildStepResults: list,
    postProcessResults: list,
  }),
});

function fromSteps({ ids, buildState: state }: z.infer<typeof Steps>): AssetGraph {
  const idOf = (index: unknown): string => z.string().parse(ids[Number(index)]);
  const digests = (map: unknown): [string, string][] =>
    pairs(map).map(([index, digest]) => [idOf(index), String(digest)]);
  const results = [...pairs(state.buildStepResults), ...pairs(state.postProcessResults)].map(([, result]) =>
    fieldsOf(result),
  );
  const unread = [...state.sourceIds, ...state.missingSources].map(
    (index) => [idOf(index), undefined] as const,
  );
  return {
    sources: new Map([...unread, ...digests(state.sourceContents)]),
    missing: new Set(state.missingSources.map(idOf)),
    outputs: new Map(
      results.flatMap((result) => (result.isHidden || result.hidden ? [] : digests(result.outputs))),
    ),
    failed: results.some((result) => result.result === false || list.parse(result.errors).length > 0),
  };
}

/** Reads an object as `built_value` writes it. */
export function fieldsOf(flat: unknown): Record<string, unknown> {
  return Object.fromEntries(pairs(flat));
}

function pairs(flat: unknown): [unknown, unknown][] {
  const items = list.parse(flat);
  return items.flatMap((item, index): [unknown, unknown][] =>
    index % 2 === 0 ? [[item, items[index + 1]]] : [],
  );
}
