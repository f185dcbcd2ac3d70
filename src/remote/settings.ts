/** How to reach a gRPC server. */
export interface GrpcOptions {
  /** The instance name. Default: none. */
  instance?: string;
  /** Headers for every request, such as an API key. Their values are masked in logs. */
  headers?: Readonly<Record<string, string | undefined>>;
  /** For `grpcs://`: PEM files with the authority to trust, and with this client's certificate and key. */
  tls?: { ca?: string; certificate?: string; key?: string };
}

export interface GrpcServer extends Readonly<GrpcOptions> {
  readonly url: string;
  /** How long the server may be silent or out of reach. */
  readonly timeoutSeconds: number;
}

/** The platform properties by which a server chooses a worker. */
export type Platform = Readonly<Record<string, string>>;

export interface ExecutorSettings extends GrpcServer {
  /** By the name of a target, or `default`. */
  readonly platforms: Readonly<Record<string, Platform>>;
  readonly queueTimeoutSeconds: number;
  readonly runTimeoutSeconds: number;
}

/** What a tool that was sent to a worker is waiting for. */
export type RemoteProgress =
  | { readonly state: "uploading" | "downloading"; readonly bytes: number; readonly totalBytes: number }
  // A server that reports no stages leaves an action `submitted` until it ends.
  | { readonly state: "submitted" | "queued" | "running" };

export function isGrpc(url: string): boolean {
  return /^grpcs?:/i.test(url);
}

/** What messages call a server. It leaves out the path, which may be a secret. */
export function serverName(url: string): string {
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`;
}
