import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { root } from "../../scripts/constants.ts";
import { built, runBuilt } from "../support/cli.ts";
import { copyExample } from "../support/example.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { digestsUnder } from "../support/programs.ts";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

describe.runIf(has("nginx"))("nginx, set up as the manual says", () => {
  const home = tempDir();
  const stop = new AbortController();
  let nginx: Promise<unknown>;
  let url: string;

  beforeAll(async () => {
    const port = await freePort();
    url = `http://127.0.0.1:${port}/dart-build`;
    const [, location] = /```nginx\n(.*?)```/s.exec(readFileSync(join(root, "docs/remote-cache.md"), "utf8"));
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
      (kind) => `${kind}_temp_path ${home}/${kind};`,
    );
    writeTree(home, {
      htpasswd: "ci:{PLAIN}pass wörd\n",
      "nginx.conf": `daemon off; master_process off; pid ${home}/pid; events {}
        http { access_log off; ${temporary.join(" ")} server { listen 127.0.0.1:${port};
          ${location.replaceAll(/\/(var\/cache|etc\/nginx)/g, home)} } }`,
    });
    chmodSync(home, 0o777);
    const args = ["-p", home, "-c", join(home, "nginx.conf"), "-e", join(home, "errors")];
    nginx = execa("nginx", args, { cancelSignal: stop.signal, reject: false });
    await vi.waitFor(() => fetch(url), { timeout: 30_000 });
  });

  afterAll(async () => {
    stop.abort();
    await nginx;
  });

  const build = (app: string, env = {}) =>
    built(app, ["release", "--obfuscate", "--split-debug-info", "build/symbols"], {
      env: { DART_BUILD_REMOTE_CACHE: url, DART_BUILD_CACHE_DIR: join(app, "cache"), ...env },
    });
  const first = copyExample();
  const upload = { DART_BUILD_REMOTE_CACHE_UPLOAD: "true", DART_BUILD_REMOTE_CACHE_USER: "ci" };

  test("refuses an upload with the wrong password, and the build goes on", async () => {
    const { diagnostics } = await build(first, { ...upload, DART_BUILD_REMOTE_CACHE_PASSWORD: "wrong" });
    expect(diagnostics).toMatchObject([
      { code: "remote-cache-failed", message: expect.stringContaining("401") },
    ]);
  });

  test("serves one machine's build to another, which then has it locally", async () => {
    expect(
      (await build(first, { ...upload, DART_BUILD_REMOTE_CACHE_PASSWORD: "pass wörd" })).diagnostics,
    ).toEqual([]);

    const second = copyExample();
    const report = await build(second);
    expect(report.ran).toEqual(["pub get"]);
    expect(report.steps.find(({ name }) => name === "gen_snapshot").from).toBe("remote");
    expect(digestsUnder(join(second, "build"))).toEqual(digestsUnder(join(first, "build")));
    expect((await runBuilt(report)).stdout).toContain("in 33 minutes");
    expect(new Set((await build(second)).steps.map(({ from }) => from))).toEqual(new Set(["local"]));
  });
});
