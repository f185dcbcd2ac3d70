import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { built, cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { serve } from "../support/http.ts";
import { helloProject, sha256 } from "../support/programs.ts";

const dir = helloProject();
const warm = { DART_BUILD_CACHE_DIR: tempDir() };
beforeAll(() => built(dir, ["debug", "--offline"], { env: warm }));

const build = (url: string, env: object) => built(dir, ["debug", "--remote-cache", url], { env: { ...env } });
const upload = (url: string, env: object) =>
  build(url, { ...env, ...warm, DART_BUILD_REMOTE_CACHE_UPLOAD: "1" });
const download = (url: string, env: object) => build(url, { ...env, DART_BUILD_CACHE_DIR: tempDir() });
const warnings = ({ diagnostics }) => diagnostics.map(({ message }) => message).join();

/** Stores what it is sent, unless `refuse` gives a status and an error code, which it sends as a bucket would. */
function store(refuse: (request, known: boolean) => [number, string] | undefined = () => undefined) {
  const stored = new Map<string, Buffer>();
  return serve(async (request, response) => {
    const body = await buffer(request);
    const known = request.method === "PUT" || stored.has(request.url);
    const [status, code] = refuse(request, known) ?? (known ? [] : [404, "NoSuchKey"]);
    if (status) {
      response.writeHead(status, { "content-type": "application/xml" });
      return response.end(`<?xml version="1.0"?>\n<Error><Code>${code}</Code></Error>`);
    }
    if (request.method === "PUT") stored.set(request.url, body);
    response.end(request.method === "GET" ? stored.get(request.url) : undefined);
  });
}

describe("a proxy", () => {
  /** It needs a password, and passes all that it is asked for to `target`, on loopback. */
  async function proxyTo(target: string) {
    const { hostname, port } = new URL(target);
    const asked: string[] = [];
    const allowed = ({ method, url, headers }) =>
      asked.push(`${method} ${url}`) && headers["proxy-authorization"] === `Basic ${btoa("me:s3cret@")}`;
    const server = createServer((request, response) => {
      if (!allowed(request)) return request.resume().on("end", () => response.writeHead(407).end());
      const { method, headers } = request;
      request.pipe(
        forward({ hostname, port, method, headers, path: new URL(request.url).pathname }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ),
      );
    }).on("connect", (request, socket) => {
      if (!allowed(request)) return socket.end("HTTP/1.1 407 No\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      const onward = connect(Number(port), hostname);
      for (const end of [socket, onward]) end.on("error", () => undefined);
      socket.pipe(onward).pipe(socket);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    return { asked, address: `me:s3cret%40@127.0.0.1:${(server.address() as AddressInfo).port}` };
  }
  /** Nothing listens here, so only the proxy can have answered. */
  const BEHIND = "127.0.0.1:9999";

  test("carries uploads and downloads", async () => {
    const { address, asked } = await proxyTo((await store()).url);
    expect(warnings(await upload(`http://${BEHIND}`, { HTTP_PROXY: `http://${address}` }))).toBe("");
    expect((await download(`http://${BEHIND}`, { http_proxy: address })).ran).toEqual([]);
    expect(asked).toContainEqual(expect.stringContaining(`PUT http://${BEHIND}/ac/`));
  });

  test("is passed by for the hosts in NO_PROXY", async () => {
    const { url } = await store();
    const { address, asked } = await proxyTo(url);
    const report = await upload(url, { HTTP_PROXY: address, NO_PROXY: "localhost, 127.0.0.1" });
    expect([warnings(report), asked]).toEqual(["", []]);
  });

  test("is asked for a tunnel by the cache and by sdk install, if the URL is https", async () => {
    const { address, asked } = await proxyTo((await store()).url);
    const env = {
      HTTPS_PROXY: address,
      XDG_CACHE_HOME: tempDir(),
      DART_BUILD_SDK_MIRROR: "https://127.0.0.1:9998",
    };
    // The server behind it speaks no TLS, and that the client finds out shows that it got through.
    expect(warnings(await upload(`https://${BEHIND}`, env))).toMatch(/ssl|tls/i);
    expect((await cliJson(dir, ["sdk", "install"], { env })).error.message).toMatch(/ssl|tls/i);
    expect(new Set(asked)).toEqual(new Set([`CONNECT ${BEHIND}`, "CONNECT 127.0.0.1:9998"]));
  });

  test.each([
    ["http", "me:s3cret-not@", "407"],
    ["https", "me:s3cret-not@", "407"],
    ["https", "me:s3cret@[", "not a URL"],
  ])("that cannot be used costs a warning, with no password in it (%#)", async (scheme, user, reason) => {
    const { address } = await proxyTo((await store()).url);
    const report = await upload(`${scheme}://${BEHIND}`, { HTTP_PROXY: address.replace(/.*@/, user) });
    expect(warnings(report)).toContain(reason);
    expect(JSON.stringify(report)).not.toContain("s3cret");
  });
});

describe("an S3 bucket", () => {
  const env = {
    DART_BUILD_REMOTE_CACHE_S3_REGION: "eu-west-1",
    AWS_ACCESS_KEY_ID: "KEY",
    AWS_SECRET_ACCESS_KEY: "s3cret",
    AWS_SESSION_TOKEN: "session",
  };

  /** Signature Version 4, which must cover the host and every x-amz header. */
  function isSigned({ method, url, headers }) {
    const names = Object.keys(headers)
      .filter((name) => name === "host" || name.startsWith("x-amz-"))
      .sort();
    const lines = names.map((name) => `${name}:${headers[name]}`);
    const canonical = [method, url, "", ...lines, "", names.join(";"), headers["x-amz-content-sha256"]];
    const scope = [headers["x-amz-date"]?.slice(0, 8), "eu-west-1", "s3", "aws4_request"];
    const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope.join("/"), sha256(canonical.join("\n"))];
    const signature = [...scope, text.join("\n")].reduce<Buffer>(
      (key, part) => createHmac("sha256", key).update(`${part}`).digest(),
      Buffer.from("AWS4s3cret"),
    );
    const expected = `AWS4-HMAC-SHA256 Credential=KEY/${scope.join("/")}, SignedHeaders=${names.join(";")}, Signature=${signature.toString("hex")}`;
    return headers.authorization === expected && headers["x-amz-security-token"] === "session";
  }

  /** It answers as S3 does to someone who may not list the bucket. */
  const bucket = () =>
    store((request, known) => {
      if (!isSigned(request)) return [403, "SignatureDoesNotMatch"];
      if (!request.url.startsWith("/bucket/")) return [404, "NoSuchBucket"];
      if (request.method === "PUT" && !request.headers["content-length"])
        return [411, "MissingContentLength"];
      return known ? undefined : [403, "AccessDenied"];
    });

  test("takes signed requests, and its 403 for a missing key is a miss", async () => {
    const url = `${(await bucket()).url}/bucket`;
    expect(warnings(await download(url, env))).toBe("");
    expect(warnings(await upload(url, env))).toBe("");
    expect((await download(url, env)).ran).toEqual([]);
  });

  test.each([
    ["bucket", { AWS_SECRET_ACCESS_KEY: "wrong" }, "403 (SignatureDoesNotMatch)"],
    ["bucket", { AWS_ACCESS_KEY_ID: undefined }, "needs AWS_ACCESS_KEY_ID"],
    ["other", {}, "404 (NoSuchBucket)"],
  ])("names what is wrong with its set-up (%#)", async (name, change, reason) => {
    expect(warnings(await upload(`${(await bucket()).url}/${name}`, { ...env, ...change }))).toContain(
      reason,
    );
  });

  test("has keys that go to no other server", async () => {
    const seen: string[] = [];
    const other = await store(({ headers }) => void seen.push(JSON.stringify(headers)));
    const redirector = await serve((_, response) => response.writeHead(307, { location: other.url }).end());
    expect([warnings(await upload(redirector.url, env)), seen]).toEqual([expect.stringContaining("307"), []]);
    await upload(other.url, { ...env, DART_BUILD_REMOTE_CACHE_S3_REGION: undefined });
    expect(seen).not.toEqual([]);
    expect(seen.join()).not.toMatch(/amz|authorization/);
  });
});
