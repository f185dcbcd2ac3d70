import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import yauzl from "yauzl";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { hostCpu, hostOs } from "../../system/host.ts";
import { fetcherFor, reasonOf } from "../../system/http.ts";

const OFFICIAL_HOST = "https://storage.googleapis.com";

interface ArchiveRequest {
  readonly version: string;
  /** A server with the official one's layout. */
  readonly mirror: string | undefined;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
}

/** How long to wait for the name of the latest release, before turning to another source. */
const LATEST_TIMEOUT_MS = 10_000;

/** The version of the latest stable release, if the server can be reached and tells. */
export async function latestRelease({
  mirror,
  env,
  signal,
}: Omit<ArchiveRequest, "version">): Promise<string | undefined> {
  try {
    const fetch = await fetcherFor(env);
    const response = await fetch(`${releaseUrl(mirror, "latest")}/VERSION`, {
      signal: AbortSignal.any([signal, AbortSignal.timeout(LATEST_TIMEOUT_MS)]),
    });
    return /^\d+\.\d+\.\d+$/.exec(Object(await response.json()).version)?.[0];
  } catch {
    signal.throwIfAborted();
    return undefined;
  }
}

function releaseUrl(mirror: string | undefined, version: string): string {
  return `${(mirror ?? OFFICIAL_HOST).replace(/\/+$/, "")}/dart-archive/channels/stable/release/${version}`;
}

/** Downloads the SDK's archive to `dir`, checks it against its published checksum, and gives the unpacked SDK. */
export async function unpackOfficialArchive(request: ArchiveRequest, dir: string): Promise<string> {
  const { version, mirror, env, signal } = request;
  const url = `${releaseUrl(mirror, version)}/sdk/dartsdk-${hostOs}-${hostCpu}-release.zip`;
  const archive = join(dir, "sdk.zip");
  try {
    const fetch = await fetcherFor(env);
    const get = async (address: string): Promise<Response> => {
      const response = await fetch(address, { signal });
      if (response.ok) return response;
      throw new Error(`the server answered ${response.status}`);
    };
    const [published] = (await (await get(`${url}.sha256sum`)).text()).trim().split(/\s/);
    await pipeline((await get(url)).body ?? [], createWriteStream(archive), { signal });
    const hash = createHash("sha256");
    await pipeline(createReadStream(archive), hash);
    if (hash.digest("hex") !== published?.toLowerCase()) throw new Error("it does not match its checksum");
    await unzip(archive, dir, signal);
    return join(dir, "dart-sdk");
  } catch (cause) {
    signal.throwIfAborted();
    throw new BuildError({
      code: "sdk-install-failed",
      message: `Dart ${version} could not be installed from ${url}: ${reasonOf(cause)}.`,
      hint: "Check the version, the network and HTTPS_PROXY, set DART_BUILD_SDK_MIRROR, or install Dart yourself and put it on PATH.",
      cause,
    });
  }
}

/** yauzl refuses a name that leads outside `dir`. */
async function unzip(archive: string, dir: string, signal: AbortSignal): Promise<void> {
  const zip = await yauzl.openPromise(archive);
  for await (const entry of zip.eachEntry()) {
    if (entry.fileName.endsWith("/")) continue;
    const path = join(dir, entry.fileName);
    const executable = ((entry.externalFileAttributes >>> 16) & 0o111) !== 0;
    mkdirSync(dirname(path), { recursive: true });
    const file = createWriteStream(path, { mode: executable ? 0o755 : 0o644 });
    await pipeline(await zip.openReadStreamPromise(entry), file, { signal });
  }
}
