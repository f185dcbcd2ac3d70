import { build } from "esbuild";
import { expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";

/** From the top down. A file may import from its own layer and from those after it. */
const LAYERS = [
  "cli",
  "testing.ts",
  "commands",
  "flutter",
  "index.ts",
  "builds.ts",
  "plugins",
  "generators",
  "core",
  "config",
  "output",
  "cache",
  "targets",
  "dart",
  "remote",
  "snapshot",
  "kernel",
  "system",
];

/** The imports that run, as pairs of paths inside `src`. An import of types alone is not among them. */
const { metafile } = await build({
  absWorkingDir: `${root}src`,
  entryPoints: ["cli/program.ts", "cli/launcher.ts", "index.ts", "testing.ts"],
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  outdir: "unused",
  write: false,
  metafile: true,
});
const imports = Object.entries(metafile.inputs).flatMap(([from, { imports }]) =>
  imports.filter(({ external }) => !external).map(({ path }) => [from, path]),
);

test("imports point down", () => {
  const depthOf = (path: string) => LAYERS.indexOf(path.split("/")[0]);
  expect(Object.keys(metafile.inputs).filter((path) => depthOf(path) < 0)).toEqual([]);
  const upwards = imports.filter(([from, to]) => depthOf(to) < depthOf(from));
  expect(upwards).toEqual([]);
});

test("no plugin imports another", () => {
  const pluginOf = (path: string) => /^plugins\/([^/]+)\//.exec(path)?.[1];
  expect(
    imports.filter(([from, to]) => pluginOf(from) && pluginOf(to) && pluginOf(from) !== pluginOf(to)),
  ).toEqual([]);
});
