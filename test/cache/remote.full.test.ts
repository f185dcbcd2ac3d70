import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { beforeEach, describe, expect, test } from "vitest";
import { seal } from "../../src/cache/sealed.ts";
import { built, cliJson, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { serve } from "../support/http.ts";
import { configWith, filesUnder, helloProject, sha256 } from "../support/programs.ts";
import { decodeActionResult, encodeActionResult } from "./server.ts";

// These servers misbehave on purpose. nginx.full.test.ts uses a real one.

const dir = helloProject(
  configWith(
    `hooks.run.tapPromise("mine", (build) => build.step({ name: "note", run: () => build.emit("note", "text") }));`,
  ),
);

/** A build with an empty local cache. */
function buildWith(url: string, env = {}, ...flags: string[]) {
  return built(dir, ["debug", "--remote-cache", url, ...flags], {
    env: { DART_BUILD_CACHE_DIR: tempDir(), ...env },
  });
}
const UPLOAD = { DART_BUILD_REMOTE_CACHE_UPLOAD: "1" };

const stored = new Map<string, Buffer>();
const requests: { method: string; authorization?: string }[] = [];
async function store(request, response) {
  requests.push({ method: request.method, authorization: request.headers.authorization });
  if (request.method === "PUT") stored.set(request.url, await buffer(request));
  response.writeHead(stored.has(request.url) ? 200 : 404).end(stored.get(request.url));
}

async function expectOneWarning(report, reason: string) {
  expect(report.diagnostics).toMatchObject([
    { code: "remote-cache-failed", severity: "warning", message: expect.stringContaining(reason) },
  ]);
  expect((await runBuilt(report)).stdout).toBe("hello");
}

let url: string;
let warm: Map<string, Buffer> | undefined;
beforeEach(async () => {
  ({ url } = await serve(store));
  if (!warm) {
    await built(dir, ["debug", "--offline"]);
    await buildWith(url, UPLOAD);
    warm = new Map(stored);
  }
  stored.clear();
  for (const [path, body] of warm) stored.set(path, body);
  requests.length = 0;
});

test("each result is an ActionResult whose files are all there, under their digests", () => {
  const results = [...stored].filter(([path]) => /^\/ac\/[0-9a-f]{64}$/.test(path));
  const files = results.flatMap(([, body]) => decodeActionResult(body));
  expect(files.length).toBeGreaterThan(results.length);
  for (const { path, digest } of files) {
    const body = stored.get(`/cas/${digest.hash}`);
    expect([path.startsWith("/"), sha256(body), body.length]).toEqual([false, digest.hash, digest.sizeBytes]);
  }
});

test("the message has the field numbers of the Remote Execution API", () => {
  const bytes = encodeActionResult([{ path: "a", digest: { hash: "b", sizeBytes: 300 } }]);
  expect(Buffer.from(bytes).toString("hex")).toBe("120b" + "0a0161" + "1206" + "0a0162" + "10ac02");
});

test("nothing is uploaded unless that is switched on, and --offline asks nothing", async () => {
  await buildWith(url, UPLOAD, "--offline");
  expect(requests).toEqual([]);
  await buildWith(url, {}, "-DNEW=1");
  expect(new Set(requests.map(({ method }) => method))).toEqual(new Set(["GET"]));
});

test("what was built before there was a server is uploaded from the local cache", async () => {
  stored.clear();
  const env = { DART_BUILD_CACHE_DIR: tempDir() };
  await built(dir, ["debug"], { env });
  expect((await buildWith(url, { ...env, ...UPLOAD })).ran).toEqual([]);
  expect((await buildWith(url)).commands).toEqual([]);
});

describe("credentials", () => {
  const env = { DART_BUILD_REMOTE_CACHE_TOKEN: "s3cret\n", ...UPLOAD };

  test("follow a redirect within the origin, and none that leaves it", async () => {
    const redirector = await serve((request, response) => {
      if (request.headers.authorization !== "Bearer s3cret") return response.writeHead(401).end();
      const location = request.url.startsWith("/old") ? request.url.slice(4) : url + request.url;
      return request.resume().on("end", () => response.writeHead(307, { location }).end());
    });
    const report = await buildWith(`${redirector.url}/old`, env, "-DNEW=1");
    expect([report.diagnostics, report.ran.includes("note")]).toEqual([[], false]);
    expect(requests.some(({ method }) => method === "PUT")).toBe(true);
    expect(requests.filter(({ authorization }) => authorization)).toEqual([]);
  });

  test("are in no log", async () => {
    const refusing = await serve((request, response) =>
      response.writeHead(401).end(request.headers.authorization),
    );
    const trace = join(tempDir(), "trace.json");
    const report = await buildWith(
      refusing.url,
      { ...env, DART_BUILD_REMOTE_CACHE_TOKEN: "s3cret\nmore" },
      "--verbose",
      "--trace",
      trace,
    );
    await expectOneWarning(report, "401");
    expect(JSON.stringify(report) + readFileSync(trace, "utf8")).not.toContain("s3cret");
  });

  test("are refused in the URL", async () => {
    const report = await cliJson(dir, ["debug", "--remote-cache", url.replace("//", "//me:s3cret@")]);
    expect([report.exitCode, requests]).toEqual([2, []]);
    expect(report.error.message).toContain("DART_BUILD_REMOTE_CACHE_USER");
    expect(JSON.stringify(report)).not.toContain("s3cret");
  });
});

describe("one warning, and never the build, for a server that", () => {
  test("is not there", async () => {
    const gone = await serve(store);
    gone.close();
    await expectOneWarning(await buildWith(gone.url, UPLOAD), "ECONNREFUSED");
  });

  const drip = (_, response) => {
    const timer = setInterval(() => response.write("."), 100);
    response.on("close", () => clearInterval(timer));
  };
  const flood = (_, response) => {
    const more = () => void response.write(Buffer.alloc(1 << 20), (error) => error || more());
    more();
  };
  const isBlob = ({ url }) => url === `/cas/${sha256("text")}`;

  test.each([
    ["fails", "500", (_, response) => response.writeHead(500).end()],
    ["hangs up", "closed", (request) => request.socket.destroy()],
    ["never answers", "more than 2 s", () => undefined],
    ["never finishes", "more than 2 s", drip],
    [
      "redirects forever",
      "redirect",
      (request, response) => response.writeHead(302, { location: request.url }).end(),
    ],
    ["answers with a page", "not an ActionResult", (_, response) => response.end("<html>Sign in</html>")],
    [
      "sends a file without end",
      "more than was asked for",
      (...args) => (isBlob(args[0]) ? flood : store)(...args),
    ],
    [
      "never takes an upload",
      "takes no uploads",
      (request, response) => request.method === "PUT" || response.writeHead(404).end(),
    ],
  ])("%s", async (_, reason, handle) => {
    const server = await serve(handle);
    const hurry = reason.match(/2 s|uploads/) ? ["--config", "hurried.json"] : [];
    writeTree(dir, { "hurried.json": JSON.stringify({ remoteCache: { url, timeoutSeconds: 2 } }) });
    await expectOneWarning(await buildWith(server.url, UPLOAD, ...hurry), reason);
  });

  test("lies about a file, which the next upload repairs", async () => {
    stored.set(`/cas/${sha256("text")}`, Buffer.from("evil"));
    const report = await buildWith(url, UPLOAD);
    await expectOneWarning(report, "does not match its digest");
    expect(readFileSync(join(report.targets[0].directory, "note"), "utf8")).toBe("text");
    expect(await buildWith(url)).toMatchObject({ commands: [], diagnostics: [] });
  });

  test("answers with another key's entry", async () => {
    const keys = [...stored.keys()].filter((path) => path.startsWith("/ac/"));
    for (const [index, key] of keys.entries()) stored.set(key, warm.get(keys.at(index - 1)));
    await expectOneWarning(await buildWith(url), "another key");
  });
});

test.each([
  ["an emitted file", (entry, outside) => (entry.effects[0].path = outside)],
  ["a stored file", (entry, outside) => (entry.files[0].name = outside)],
])("an entry cannot put %s outside the output", async (_, forge) => {
  const outside = tempDir();
  for (const path of [join(outside, "x"), `${"../".repeat(20)}${outside}/x`]) {
    let forged = 0;
    for (const [address, result] of warm) {
      if (!address.startsWith("/ac/")) continue;
      const [own] = decodeActionResult(result);
      const entry = JSON.parse(warm.get(`/cas/${own.digest.hash}`).toString().split("\n")[1]);
      if (entry.effects?.[0]?.type !== "emit") continue;
      forge(entry, path);
      const body = Buffer.from(seal(address.slice(4), entry));
      stored.set(`/cas/${sha256(body)}`, body);
      stored.set(
        address,
        Buffer.from(encodeActionResult([{ ...own, digest: { hash: sha256(body), sizeBytes: body.length } }])),
      );
      forged++;
    }
    expect([forged, (await buildWith(url)).ran, filesUnder(outside)]).toEqual([1, ["note"], []]);
  }
});
