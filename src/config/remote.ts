/** The settings of the remote cache and the remote executor: their schemas, and how their layers merge. */
import { resolve } from "node:path";
import * as z from "zod/mini";
import {
  type ExecutorSettings,
  type GrpcOptions,
  isGrpc,
  type Platform,
  serverName,
} from "../remote/settings.ts";
import { UsageError } from "../system/diagnostics/diagnostic.ts";
import { suggest } from "../system/diagnostics/suggest.ts";
import { knownSecrets } from "../system/secrets.ts";
import { targetNames } from "../targets/names.ts";
import type { ResolvedOptions } from "./options.ts";
import type { Config } from "./schema.ts";

export interface RemoteCacheOptions extends GrpcOptions {
  url: string;
  /** Store results there too. Default: false. */
  upload?: boolean;
  /** How long one build's downloads may take in all, and its uploads too. Default: 20. */
  timeoutSeconds?: number;
}

export interface RemoteExecutorOptions extends GrpcOptions {
  /** Without one, here or from the flag or the variable, the other settings are not used. */
  url?: string;
  /** The platform properties that choose the workers, by the name of a target, or `default`. */
  platforms?: Readonly<Record<string, Platform>>;
  /** How long the server may be silent or out of reach. Default: 30. */
  timeoutSeconds?: number;
  /** How long a tool may wait for a worker. Default: 300. */
  queueTimeoutSeconds?: number;
  /** How long a tool may run on a worker. Default: 1800. */
  runTimeoutSeconds?: number;
}

/** Some farms take credentials as platform properties, such as the password of an image's registry. */
const SECRET_PROPERTY = /password|token|secret|env-overrides/i;

export const REMOTE_STEPS = ["needed", "all"] as const;
export type RemoteSteps = (typeof REMOTE_STEPS)[number];

function urlSchema(protocol: RegExp, expected: string, credentials: string): z.ZodMiniType<string> {
  return z.url({ protocol, hostname: /./, error: `Expected ${expected}` }).check(
    z.refine(
      (url) => !/^[^/]*\/\/[^/]*@/.test(url),
      `Expected a URL without credentials; give them in ${credentials}`,
    ),
    z.refine(
      (url) => !isGrpc(url) || /^[^/]*\/\/[^/?#]+\/?$/.test(url),
      'Expected only a host and a port; give an instance name as "instance"',
    ),
  );
}

const cacheUrl = urlSchema(
  /^(http|grpc)s?$/,
  "an http, https, grpc or grpcs URL",
  "DART_BUILD_REMOTE_CACHE_USER and DART_BUILD_REMOTE_CACHE_PASSWORD",
);
const executorUrl = urlSchema(/^grpcs?$/, "a grpc:// or grpcs:// URL", '"headers"');
const seconds = z.optional(z.number().check(z.positive()));
const file = z.optional(z.string().check(z.minLength(1)));
const grpcShape = {
  instance: z.optional(z.string()),
  headers: z.optional(
    z
      .record(z.string(), z.optional(z.string()))
      .check(
        z.refine(
          (headers) => Object.keys(headers).every((name) => /^[\w.-]+(?<!-bin)$/i.test(name)),
          "Expected the names of text headers",
        ),
      ),
  ),
  tls: z.optional(
    z
      .strictObject({ ca: file, certificate: file, key: file })
      .check(
        z.refine((tls) => !tls.certificate === !tls.key, 'Expected both "certificate" and "key", or neither'),
      ),
  ),
};

/** @internal */
export const RemoteCacheSchema: z.ZodMiniType<string | RemoteCacheOptions> = z.union([
  cacheUrl,
  z.strictObject({ url: cacheUrl, upload: z.optional(z.boolean()), timeoutSeconds: seconds, ...grpcShape }),
]);

/** @internal */
export const RemoteExecutorSchema: z.ZodMiniType<string | RemoteExecutorOptions> = z.union([
  executorUrl,
  z.strictObject({
    url: z.optional(executorUrl),
    platforms: z.optional(z.record(z.string(), z.record(z.string(), z.string()))),
    timeoutSeconds: seconds,
    queueTimeoutSeconds: seconds,
    runTimeoutSeconds: seconds,
    ...grpcShape,
  }),
]);

/** Makes the paths of a setting's TLS files absolute. */
export function anchorTls<T extends string | GrpcOptions>(setting: T, base: string): T {
  if (typeof setting === "string" || !setting.tls) return setting;
  const files = Object.entries(setting.tls).map(([name, path]) => [name, path && resolve(base, path)]);
  return Object.assign({}, setting, { tls: Object.fromEntries(files) });
}

type Remotes = Pick<ResolvedOptions, "remoteCache" | "remoteExecutor" | "remoteSteps">;

/** `layers` start with the command line's. */
export function resolveRemotes(layers: readonly Config[], env: NodeJS.ProcessEnv, offline: boolean): Remotes {
  const executor = executorOf(merge(layers.map((layer) => layer.remoteExecutor)), env);
  // A config may ask for all steps, and leave it to CI to name the server.
  if (!executor && layers[0]?.remoteSteps === "all") {
    throw new UsageError({
      code: "option-invalid",
      message: "--remote-steps all needs a remote executor, and none is set.",
      hint: "Give its URL with --remote-executor, or in DART_BUILD_REMOTE_EXECUTOR.",
    });
  }
  const remoteExecutor = offline ? undefined : executor;
  return {
    remoteCache: cacheOf(merge(layers.map((layer) => layer.remoteCache)), executor, env),
    remoteExecutor,
    remoteSteps: (remoteExecutor && layers.find((layer) => layer.remoteSteps)?.remoteSteps) ?? "needed",
  };
}

/** The URL may come from one layer, and the other settings from another. */
function merge<T extends { url?: string }>(settings: readonly (string | T | undefined)[]): Partial<T> {
  const objects = settings.map((setting) =>
    typeof setting === "string" ? { url: setting } : (setting ?? {}),
  );
  const entries = objects.toReversed().flatMap((object) => Object.entries(object));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Partial<T>;
}

function executorOf(
  { url, ...given }: RemoteExecutorOptions,
  env: NodeJS.ProcessEnv,
): ExecutorSettings | undefined {
  if (url === undefined) return undefined;
  checkPlatformNames(Object.keys(given.platforms ?? {}));
  const properties = Object.values(given.platforms ?? {}).flatMap(Object.entries<string>);
  knownSecrets.addTexts(properties.flatMap(([name, value]) => (SECRET_PROPERTY.test(name) ? value : [])));
  const defaults = { platforms: {}, timeoutSeconds: 30, queueTimeoutSeconds: 300, runTimeoutSeconds: 1800 };
  const authorization = bearer(env.DART_BUILD_REMOTE_EXECUTOR_TOKEN);
  return { ...defaults, ...given, url, ...grpcOptions(url, given, authorization) };
}

/** A misspelt name would send a target's tools to the default workers. */
function checkPlatformNames(names: readonly string[]): void {
  const known = ["default", ...targetNames];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new UsageError({
    code: "target-unknown",
    message: `"platforms" has properties for "${unknown}", which is not a target.`,
    hint: suggest(unknown, known),
  });
}

function cacheOf(
  { url, upload = false, timeoutSeconds = 20, ...own }: Partial<RemoteCacheOptions>,
  executor: ExecutorSettings | undefined,
  env: NodeJS.ProcessEnv,
): Remotes["remoteCache"] {
  if (url === undefined) return undefined;
  const switched = env.DART_BUILD_REMOTE_CACHE_UPLOAD;
  const cache = { url, upload: switched ? /^(1|true|yes)$/i.test(switched) : upload, timeoutSeconds };
  if (!isGrpc(url)) return cache;
  const { DART_BUILD_REMOTE_CACHE_USER: user, DART_BUILD_REMOTE_CACHE_PASSWORD: password = "" } = env;
  const basic = user && `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  const shared: GrpcOptions = executor && serverName(url) === serverName(executor.url) ? executor : {};
  const options = { ...shared, ...own, headers: { ...shared.headers, ...own.headers } };
  return {
    ...cache,
    ...grpcOptions(url, options, bearer(env.DART_BUILD_REMOTE_CACHE_TOKEN) ?? basic),
  };
}

function bearer(token: string | undefined): string | undefined {
  return token?.trim() ? `Bearer ${token.trim()}` : undefined;
}

/** From here on, the values of the headers count as secrets. */
function grpcOptions(
  url: string,
  { instance, headers, tls }: GrpcOptions,
  authorization?: string,
): GrpcOptions {
  if (tls && !/^grpcs:/i.test(url)) {
    throw new UsageError({
      code: "option-invalid",
      message: `"tls" is set for ${url}, which is not encrypted.`,
      hint: 'Use a grpcs:// URL, or remove "tls".',
    });
  }
  const entries = Object.entries({ ...headers, ...(authorization && { authorization }) }).map(
    // gRPC would refuse other characters, and quote the secret in its error.
    ([name, value = ""]) => [name, value.replace(/[^ -~]/g, "").trim()] as const,
  );
  // A server may quote a token without the "Bearer" before it.
  knownSecrets.addTexts(entries.flatMap(([, value]) => [value, value.replace(/^\w+ +/, "")]));
  return { instance, headers: Object.fromEntries(entries), tls };
}
