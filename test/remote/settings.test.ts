import { chmodSync, linkSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { resolveSettings } from "../../src/config/resolve.ts";
import { encodeAction } from "../../src/remote/action.ts";
import { blobOf } from "../../src/remote/blob.ts";
import { decode } from "../../src/remote/messages.ts";
import { actionFor } from "../../src/remote/tool-action.ts";
import { built } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { helloProject } from "../support/programs.ts";

async function resolved(config: object, given: object = {}, env = {}) {
  const cwd = tempDir({ "dart-build.config.json": JSON.stringify(config) });
  return (await resolveSettings({ cwd, env, ...given }, {})).options;
}

test("the URL may come from the environment, and the rest from the config", async () => {
  const config = { remoteExecutor: { instance: "main", tls: { ca: "ca.pem" } }, remoteSteps: "all" };
  expect(await resolved(config)).toMatchObject({ remoteExecutor: undefined, remoteSteps: "needed" });
  const env = { DART_BUILD_REMOTE_EXECUTOR: "grpcs://farm", DART_BUILD_REMOTE_CACHE: "grpcs://farm" };
  const { cwd, remoteExecutor, remoteCache, remoteSteps } = await resolved(config, {}, env);
  const server = { url: "grpcs://farm", instance: "main", tls: { ca: join(cwd, "ca.pem") } };
  expect([remoteExecutor, remoteCache, remoteSteps]).toMatchObject([server, server, "all"]);
  expect((await resolved(config, { offline: true }, env)).remoteExecutor).toBeUndefined();
});

test("a cache at the executor's server has its credentials beside its own headers", async () => {
  const config = {
    remoteExecutor: { url: "grpcs://farm", headers: { key: "a" } },
    remoteCache: { url: "grpcs://farm/", headers: { own: "b" } },
  };
  expect((await resolved(config)).remoteCache.headers).toEqual({ key: "a", own: "b" });
});

test("a cache at another URL gets none of the executor's credentials", async () => {
  const config = {
    remoteExecutor: { url: "grpcs://farm", headers: { key: "a" } },
    remoteCache: "grpcs://other",
  };
  expect((await resolved(config, {}, { DART_BUILD_REMOTE_EXECUTOR_TOKEN: "b" })).remoteCache.headers).toEqual(
    {},
  );
});

test.each([
  [{ remoteExecutor: "https://farm" }, "grpc:// or grpcs://"],
  [{ remoteExecutor: "farm:8980" }, "grpc:// or grpcs://"],
  [{ remoteExecutor: "grpc://me:hunter2@farm" }, "without credentials"],
  [{ remoteExecutor: "grpc://farm/main" }, '"instance"'],
  [{ remoteExecutor: { url: "grpc://farm", tls: { ca: "ca.pem" } } }, "not encrypted"],
  [{ remoteExecutor: { tls: { key: "key.pem" } } }, '"certificate"'],
  [{ remoteExecutor: { headers: { "a key": "hunter2" } } }, "text headers"],
  [{ remoteExecutor: { url: "grpc://farm", platforms: { ios: {} } } }, '"ios"'],
  [{ remoteSteps: "all" }, "needs a remote executor"],
])("%j is refused", async (given, reason) => {
  const { message } = await resolved({}, given).catch((error) => error);
  expect(message).toContain(reason);
  expect(message).not.toContain("hunter2");
});

test("an action's lists are in the order of their UTF-8 bytes", () => {
  const names = ["Z", "a", "\uff5e", "\u{1f600}"];
  const file = { blob: blobOf(Buffer.from("x")), isExecutable: false };
  const inputs = new Map(names.toReversed().map((name) => [name, file]));
  const { blobs } = encodeAction({ argv: ["tool"], inputs, outputs: names.toReversed() });
  const [command, root] = [blobs[0], blobs.at(-2)].map(({ content }) => content as Buffer);
  expect(decode("Command", command).outputPaths).toEqual(names);
  expect(decode("Directory", root).files.map(({ name }) => name)).toEqual(names);
});

test("an unchanged build does not load gRPC", async () => {
  const probe = `process.on("exit", () => console.error(Object.keys(require.cache).some((path) => path.endsWith("grpc.cjs")) ? "with gRPC" : "without gRPC"));`;
  const app = helloProject({ "probe.cjs": probe });
  // Nothing listens at this port.
  const args = [
    "release",
    "--remote-steps",
    "all",
    "--remote-executor",
    "grpc://127.0.0.1:9",
    "--remote-cache",
    "grpc://127.0.0.1:9",
  ];
  const options = { env: { NODE_OPTIONS: `--require ${JSON.stringify(join(app, "probe.cjs"))}` } };
  expect((await built(app, args, options)).stderr).toContain("with gRPC");
  expect((await built(app, args, options)).stderr).toContain("without gRPC");
});

test.runIf(process.platform !== "win32")(
  "a tool edits a copy of an input that is also its output",
  async () => {
    const dir = tempDir({ "an app": "plain" });
    const inStore = join(tempDir(), "blob");
    linkSync(join(dir, "an app"), inStore);
    chmodSync(inStore, 0o444);
    const args = ["-c", 'printf signed >> "$0"', join(dir, "an app")];
    const call = { tool: "sign", command: "/bin/sh", args, outputs: ["an app"], onWorker: true };
    const [program, ...rest] = actionFor(call, dir, []).argv;
    await execa(program, rest, { cwd: dir });
    expect([join(dir, "an app"), inStore].map((path) => readFileSync(path, "utf8"))).toEqual([
      "plainsigned",
      "plain",
    ]);
  },
);
