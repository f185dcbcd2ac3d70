import { expect, test } from "vitest";
import { findAssetGraph, readAssetGraph } from "../../src/plugins/generate/build-runner/asset-graph.ts";
import { tempDir } from "../support/files.ts";

const ids = [
  "app|lib/a.dart",
  "app|lib/absent.dart",
  "app|lib/a.g.dart",
  "app|lib/a.part",
  "app|lib/b.g.dart",
];
const read = (graph: unknown) =>
  readAssetGraph(findAssetGraph(tempDir({ ".dart_tool/build/0f/asset_graph.json": JSON.stringify(graph) })));

const listed = (index: number, digest: string | null, isHidden: number) => [
  2,
  index,
  [],
  [],
  digest,
  [],
  0,
  digest ? 1 : 0,
  0,
  0,
  0,
  0,
  0,
  isHidden,
];
const node = (id: number, isHidden: boolean, ...digest: string[]) => [
  "id",
  id,
  "type",
  "generated",
  "generatedNodeConfiguration",
  ["isHidden", isHidden],
  "generatedNodeState",
  ["result", true],
  ...digest,
];

test.each([
  {
    version: 24,
    packages: ["app"],
    assetPaths: ids.flatMap((id) => [id.slice("app|".length), 0]),
    nodes: [
      [0, 0, [], [], "A"],
      [1, 1, [], [], null],
      listed(2, "G", 0),
      listed(3, "P", 1),
      listed(4, null, 0),
    ],
  },
  {
    version: 32,
    ids,
    nodes: [
      ["id", 0, "type", "source", "digest", "A"],
      ["id", 1, "type", "missingSource"],
      node(2, false, "digest", "G"),
      node(3, true, "digest", "P"),
      node(4, false),
    ],
  },
  {
    version: 44,
    ids,
    buildState: {
      sourceIds: [0],
      sourceContents: [0, "A"],
      missingSources: [1],
      buildStepResults: [[], ["isHidden", true, "outputs", [3, "P"], "errors", [], "result", true]],
      postProcessResults: [[], ["hidden", false, "outputs", [2, "G"], "errors", []]],
    },
  },
])("version $version gives the sources, and only the outputs that are among them", (graph) => {
  expect(read(graph)).toEqual({
    sources: new Map([
      [ids[0], "A"],
      [ids[1], undefined],
    ]),
    missing: new Set([ids[1]]),
    outputs: new Map([[ids[2], "G"]]),
    failed: false,
  });
});

test.each([null, { version: 40 }, { version: 45, ids, buildState: [] }])("%j gives nothing", (graph) => {
  expect(read(graph)).toBeUndefined();
});
