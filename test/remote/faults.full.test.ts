import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as grpc from "@grpc/grpc-js";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { decode, encode } from "../../src/remote/messages.ts";
import { follow, page } from "../docs/follow.ts";
import { built, cli, cliJson } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { filesUnder, helloProject, printing } from "../support/programs.ts";
import { codes } from "../targets/support.ts";
import { farmBin, farmWheels, installFarm } from "./support/install.ts";
import { ALL, createGate, onWorker, shoutProject } from "./support/project.ts";
import { type Meddler, startProxy } from "./support/proxy.ts";
import { contained, freePort, listening, startCasd, startStorage } from "./support/servers.ts";

const canRun = process.platform === "linux" && has("micromamba", "openssl");
const gate = createGate();
let casd: Awaited<ReturnType<typeof startCasd>>;
beforeAll(async () => {
  if (!canRun) return;
  await installFarm();
  casd = await startCasd(tempDir(), gate.mounts);
});
afterAll(() => casd?.kill());

async function through(meddler?: Meddler, credentials?: grpc.ServerCredentials) {
  const proxy = await startProxy(casd.port, meddler, credentials);
  onTestFinished(proxy.close);
  return proxy;
}

/** Lets `edit` change each result on its way back. */
const editResult = (edit: (result) => void): Meddler => ({
  response({ method }, operation) {
    if (method !== "Execute" || !operation.done) return;
    const response = decode("ExecuteResponse", operation.response.value);
    edit(response.result);
    return { ...operation, response: { value: encode("ExecuteResponse", response) } };
  },
});

describe.runIf(canRun)("a plugin's tool", () => {
  test("goes to a worker only if it must, or with --remote-steps all, and only what is new is uploaded", async () => {
    const proxy = await through();
    const { root, shouted } = shoutProject({ url: proxy.url });
    expect(shouted(await built(root, ["debug"]))).toBe("here");
    expect(proxy.calls).toEqual([]);

    const sent = [];
    for (const text of ["first", "second"]) {
      writeTree(root, { "text.txt": text });
      expect(onWorker(await built(root, ["debug", ...ALL]))).toEqual(["shout"]);
      sent.push(proxy.uploads.map(String));
      proxy.calls.length = 0;
    }
    const tool = readFileSync(join(root, "shout"), "utf8");
    expect([sent[0].includes(tool), sent[1].includes(tool), sent[1].includes("second")]).toEqual([
      true,
      false,
      true,
    ]);
    expect(sent.join()).not.toMatch(/dart-build-/);
    expect((await built(root, ["debug", ...ALL])).ran).toEqual([]);
    expect(proxy.calls).toEqual([]);
  });

  test.each([
    ["a define", { call: 'launchArgs: ["--key=" + build.defines.KEY]' }, "the value of a define"],
    ["a passed variable", { step: 'passEnv: ["KEY"],' }, "the variable KEY"],
    ["its own variable", { call: "env: { OWN: build.defines.KEY }" }, "the variable OWN"],
    [
      "a file that is no input",
      { call: "launchArgs: [build.project.entry]" },
      "a path that a worker does not have",
    ],
    ["standard input", { call: 'input: "text"' }, "standard input"],
  ])("is not sent with %s", async (_, options, reason) => {
    const proxy = await through();
    const { root } = shoutProject({ url: proxy.url }, { forMac: true, ...options });
    const { error, stderr } = await cliJson(root, ["debug", "-DKEY=sesame-42"], {
      env: { KEY: "sesame-42" },
    });
    expect(error).toMatchObject({ code: "remote-not-possible", message: expect.stringContaining(reason) });
    expect([proxy.calls, stderr.includes("sesame")]).toEqual([[], false]);
  });

  test("that fails on a worker is tried here, if it can be", async () => {
    const script =
      'if [ -d /gate ]; then echo "no libfoo" >&2; exit 7; fi; tr a-z A-Z < "$1" > "$2"; echo here';
    const portable = shoutProject({ url: casd.url }, { script });
    const report = await built(portable.root, ["debug", ...ALL]);
    expect([portable.shouted(report), codes(report)]).toEqual(["here", ["remote-fallback"]]);
    const { error } = await cliJson(shoutProject({ url: casd.url }, { script, forMac: true }).root, [
      "debug",
    ]);
    expect(error.message).toBe("shout failed with exit code 7 on a worker.\nno libfoo");
  });

  test("is ended on the worker at its time limit", async () => {
    const { root } = shoutProject(
      { url: casd.url, runTimeoutSeconds: 1 },
      { script: "exec sleep 100", forMac: true },
    );
    expect((await cliJson(root, ["debug"])).error.message).toContain("ran for more than 1 s");
  });
});

describe.runIf(canRun)("what a server sends is input", () => {
  const damage: Meddler = {
    response: ({ method }, { data }) =>
      method === "Read" ? { data: Buffer.alloc(data.length, "x") } : undefined,
  };
  test.each<[string, Meddler, string]>([
    ["a damaged file", damage, "does not match its digest"],
    ["a longer file", editResult(({ outputFiles: [file] }) => file.digest.sizeBytes--), "failed"],
    [
      "a huge file",
      editResult(({ outputFiles: [file] }) => (file.digest.sizeBytes = 2 ** 40)),
      "the limit is",
    ],
    [
      "a digest that is a path",
      editResult(({ outputFiles: [file] }) => (file.digest.hash = "../x")),
      "not a SHA-256",
    ],
    [
      "a file elsewhere",
      editResult(({ outputFiles: [file] }) => (file.path = "../x")),
      "no file out/loud.txt",
    ],
  ])("%s is refused", async (_, meddler, reason) => {
    const { root } = shoutProject({ url: (await through(meddler)).url, timeoutSeconds: 5 }, { forMac: true });
    const { error } = await cliJson(root, ["debug"]);
    expect(error).toMatchObject({
      code: "remote-execution-failed",
      message: expect.stringContaining(reason),
    });
    expect(existsSync(join(root, "build"))).toBe(false);
  });

  test("a snapshot that fails its checks is neither shipped nor cached", async () => {
    const swap = editResult((result) => {
      const snapshot = result.outputFiles.find(({ path }) => path === "app.so");
      if (snapshot) snapshot.digest = kernel;
      else kernel = result.outputFiles[0].digest;
    });
    let kernel: object;
    const app = helloProject({ "bin/app.dart": printing("'swapped'") });
    const report = await cliJson(app, ["release", ...ALL, "--remote-executor", (await through(swap)).url]);
    expect([report.ok, onWorker(report), existsSync(join(app, "build"))]).toEqual([
      false,
      ["tfa", "gen_snapshot"],
      false,
    ]);
    expect((await built(app, ["release"])).ran).toContain("gen_snapshot");
  });

  test("a damaged entry of the gRPC cache is a miss", async () => {
    const app = helloProject({ "bin/app.dart": printing("'cached'") });
    await built(app, ["debug", "--remote-cache", casd.url], { env: { DART_BUILD_REMOTE_CACHE_UPLOAD: "1" } });
    const args = ["debug", "--cache-dir", tempDir(), "--remote-cache", (await through(damage)).url];
    const report = await built(app, args);
    expect([report.ran, codes(report)]).toEqual([["frontend"], ["remote-cache-failed"]]);
  });
});

describe.runIf(canRun)("a server that lets the build down", () => {
  test("a dead one gives a local run where that is possible, and an error where it is not", async () => {
    const url = `grpc://127.0.0.1:${await freePort()}`;
    const portable = shoutProject({ url });
    const report = await built(portable.root, ["debug", ...ALL, "--remote-cache", url]);
    expect([portable.shouted(report), codes(report)]).toEqual([
      "here",
      ["remote-cache-failed", "remote-fallback"],
    ]);
    const { exitCode, error } = await cliJson(shoutProject({ url }, { forMac: true }).root, ["debug"]);
    expect([exitCode, error.code]).toEqual([3, "remote-execution-failed"]);
    expect(error.message).toContain(
      `shout cannot run on this machine, and the remote executor at ${url} failed`,
    );
  });

  test("one that falls silent while the tool runs is noticed", async () => {
    const proxy = await through({
      request: (call) => call.method === "GetCapabilities" && call.index > 0 && call.hang(),
    });
    const { root } = shoutProject({ url: proxy.url, timeoutSeconds: 4 }, { forMac: true });
    gate.close();
    expect((await cliJson(root, ["debug"])).error.message).toContain("did not answer for 4 s");
    expect(proxy.callsOf("CancelOperation").length).toBe(1);
  });

  test("a silent wait may break twice, further apart than the time limit", async () => {
    const cut = (call, ms: number) => void setTimeout(() => call.fail("DEADLINE_EXCEEDED"), ms);
    const proxy = await through({
      request(call) {
        if (call.method === "Execute" && call.index === 0) cut(call, 1000);
        if (call.method === "WaitExecution" && call.index === 0) cut(call, 6000);
      },
    });
    const script = `sleep 9; tr a-z A-Z < "$1" > "$2"; echo there`;
    const { root, shouted } = shoutProject({ url: proxy.url, timeoutSeconds: 4 }, { script, forMac: true });
    expect(shouted(await built(root, ["debug"]))).toBe("there");
  });

  test("neither a private key in place of its path, nor a password among the properties, is printed", async () => {
    const tls = {
      certificate: "-----BEGIN CERTIFICATE-----\nMIIB",
      key: "-----BEGIN PRIVATE KEY-----\nhunter2",
    };
    const platforms = { default: { "registry-password": "hunter2-too" } };
    const { root } = shoutProject({ url: "grpcs://127.0.0.1:1", tls, platforms }, { forMac: true });
    const { all } = await cli(root, ["debug", "--verbose"]);
    expect(all).toContain('"key" under "tls" is not the path of a file');
    expect(all).not.toContain("hunter2");
  });

  test("a connection that falls silent once is replaced", async () => {
    const proxy = await through({
      request: (call) => call.method === "FindMissingBlobs" && call.index === 0 && call.hang(),
    });
    const { root, shouted } = shoutProject({ url: proxy.url, timeoutSeconds: 3 }, { forMac: true });
    expect(shouted(await built(root, ["debug"]))).toBe("there");
  });

  test("a failure that it has cached does not outlast the worker's repair", async () => {
    const script = `test -e /gate/repaired || exit 69; tr a-z A-Z < "$1" > "$2"; echo there`;
    const { root, shouted } = shoutProject({ url: casd.url }, { script, forMac: true });
    expect((await cliJson(root, ["debug"])).error.message).toContain("69");
    writeTree(gate.mounts.writable["/gate"], { repaired: "" });
    expect(shouted(await built(root, ["debug"]))).toBe("there");
  });

  test("one that is only a cache says so", async () => {
    const cache = await startStorage(tempDir(), []);
    onTestFinished(cache.kill);
    const { root } = shoutProject({ url: `grpc://127.0.0.1:${cache.port}` }, { forMac: true });
    expect((await cliJson(root, ["debug"])).error.message).toContain("runs no actions");
  });
});

describe.runIf(canRun)("credentials", () => {
  test("headers and a client certificate reach the server, over TLS", async () => {
    const dir = tempDir();
    const [certificate, key] = [join(dir, "own.pem"), join(dir, "own.key")];
    await execa`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout ${key} -out ${certificate}`;
    const pair = { cert_chain: readFileSync(certificate), private_key: readFileSync(key) };
    const proxy = await through({}, grpc.ServerCredentials.createSsl(pair.cert_chain, [pair], true));
    const attempt = (tls?: object) => {
      const settings = {
        url: `grpcs://localhost:${proxy.port}`,
        headers: { "X-Api-Key": "key-123456\n" },
        tls,
      };
      const env = { DART_BUILD_REMOTE_EXECUTOR_TOKEN: "token-123456" };
      return cliJson(shoutProject(settings, { forMac: true }).root, ["debug"], { env });
    };
    expect((await attempt()).error.message).toContain("self-signed certificate");
    expect((await attempt({ ca: "missing.pem" })).error.message).toMatch(/"ca" under "tls" is not the path/);
    expect(proxy.calls).toEqual([]);
    expect((await attempt({ ca: certificate, certificate, key })).ok).toBe(true);
    for (const { headers } of proxy.calls)
      expect(headers).toMatchObject({ "x-api-key": "key-123456", authorization: "Bearer token-123456" });
  });

  test("a server that quotes them does not get them printed", async () => {
    const proxy = await through({
      request: (call) => call.fail("UNAUTHENTICATED", `\x1b[2Jbad key-123456 or token-123456`),
    });
    const { root } = shoutProject(
      { url: proxy.url, headers: { "x-api-key": "key-123456" } },
      { forMac: true },
    );
    const [cache, env] = [tempDir(), { DART_BUILD_REMOTE_EXECUTOR_TOKEN: "token-123456" }];
    const args = ["debug", "--verbose", "--json", "--remote-cache", proxy.url, "--cache-dir", cache];
    const { all } = await cli(root, args, { env });
    expect(all).toContain("UNAUTHENTICATED ([2Jbad *** or ***)");
    expect([all, ...filesUnder(cache).map((file) => readFileSync(file, "latin1"))].join()).not.toContain(
      "-123456",
    );
  });
});

test.runIf(canRun)(
  "with --remote-steps all, programs run on workers at once, whatever --jobs says",
  async () => {
    const proxy = await through({ request: (call) => call.method === "Execute" && call.hang() });
    const app = helloProject({ "bin/one.dart": printing("1"), "bin/two.dart": printing("2") });
    const args = ["release", "bin/one.dart", "bin/two.dart", "-j1", ...ALL, "--remote-executor", proxy.url];
    const running = cli(app, args);
    await vi.waitUntil(() => proxy.callsOf("Execute").length === 2, { timeout: 120_000 });
    running.kill("SIGINT");
    expect((await running).exitCode).toBe(130);
  },
);

test.runIf(canRun)("the manual's set-up works from nothing", async () => {
  const text = page("docs/remote-execution.md").replaceAll("50051", String(await freePort()));
  const [install, start, build] = text.match(/^```(sh|console)\n.*?\n```/gms);
  const app = helloProject();
  const env = { PATH: `${farmBin}:${process.env.PATH}`, PIP_NO_INDEX: "1", PIP_FIND_LINKS: farmWheels };
  // The wheel and bubblewrap are here already.
  await follow(install.replace(/^sudo apt-get .*\n/m, ""), app, env);
  const server = contained("/bin/bash", ["-c", start.replace(/```(sh)?/g, "")], { cwd: app });
  onTestFinished(() => void server.kill("SIGKILL"));
  await listening(Number(/:(\d+)/.exec(start)[1]), server);
  await follow(build.replace(/^dart-build .*/m, "$& 2> log"), app);
  expect(readFileSync(join(app, "log"), "utf8")).toContain("gen_snapshot (on a worker");
});
