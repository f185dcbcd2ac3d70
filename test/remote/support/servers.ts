/** The two real servers, on loopback. This needs no test runner, so the benchmark uses it too. */
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { farmBin } from "./install.ts";

/** Folders of this machine, by their paths in a worker's sandbox. The sandbox has no others. */
export interface Mounts {
  readOnly?: Record<string, string>;
  writable?: Record<string, string>;
}

export function runnerArgs({ readOnly, writable = {} }: Mounts = {}) {
  const system = { "/usr": "/usr", "/bin": "/usr/bin", "/lib": "/usr/lib", "/lib64": "/usr/lib64" };
  return [
    ...Object.entries({ ...system, ...readOnly }).map(([there, here]) => `--ro-bind-mount=${here}:${there}`),
    ...Object.entries(writable).map(([there, here]) => `--bind-mount=${here}:${there}`),
  ];
}

/** PostgreSQL refuses to run as root. */
const AS_NOBODY = { user: ["--map-user=65534", "--map-group=65534", "--ipc"] };

/** Runs a program with process ids of its own, so that all that it starts ends with it, and it ends with this process. */
export function contained(
  program: string,
  args: string[],
  { user = ["--map-current-user"], cwd = "/" } = {},
) {
  const unshare = ["unshare", ...user, "--pid", "--mount-proc", "--kill-child"];
  return execa("setpriv", ["--pdeathsig=KILL", ...unshare, program, ...args], {
    cwd,
    env: { PATH: farmBin + delimiter + process.env.PATH },
    extendEnv: false,
    reject: false,
    all: true,
  });
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Waits until `child` listens at a port or a socket. */
export async function listening(address: number | string, child: ReturnType<typeof contained>) {
  for (;;) {
    const socket = typeof address === "number" ? connect(address, "127.0.0.1") : connect(address);
    const refusal = await once(socket, "connect").catch((error) => error);
    socket.destroy();
    if (!(refusal instanceof Error)) return;
    if (child.exitCode !== null) throw new Error(`A server did not start:\n${(await child).all}`);
    await sleep(50);
  }
}

/** A server that can be killed, and started again. */
async function daemon(address: number | string, start: () => ReturnType<typeof contained>) {
  let child: ReturnType<typeof contained>;
  const handle = {
    get pid() {
      return child.pid as number;
    },
    async start() {
      child = start();
      await listening(address, child);
    },
    async kill() {
      child.kill("SIGKILL");
      await child;
    },
  };
  await handle.start();
  return handle;
}

export async function startStorage(dir: string, flags: string[]) {
  const port = await freePort();
  mkdirSync(dir, { recursive: true });
  const args = [`--bind=127.0.0.1:${port}`, "--reserved=1M", ...flags, dir];
  return Object.assign(await daemon(port, () => contained("buildbox-casd", args)), { port });
}

/** buildbox-casd, which is its own worker. */
export async function startCasd(dir: string, mounts?: Mounts) {
  const server = await startStorage(dir, [
    `--buildbox-run=${join(farmBin, "buildbox-run")}`,
    ...runnerArgs(mounts).map((arg) => `--runner-arg=${arg}`),
  ]);
  return Object.assign(server, { url: `grpc://127.0.0.1:${server.port}` });
}

/** The name of BuildGrid's only instance. buildbox-casd's has none. */
export const INSTANCE = "main";

/** BuildGrid, with a database of its own and no worker. It tells workers apart by the property `pool`. */
export async function startBuildGrid(dir: string) {
  const finish = async (running: ReturnType<typeof contained>) => {
    const { failed, all } = await running;
    if (failed) throw new Error(all);
  };
  const data = join(dir, "database");
  await finish(
    contained("initdb", ["-D", data, "-U", "bgd", "--auth=trust", "--encoding=UTF8", "--no-sync"], AS_NOBODY),
  );
  const settings = [
    "listen_addresses=",
    "fsync=off",
    "shared_memory_type=mmap",
    "dynamic_shared_memory_type=mmap",
  ];
  const database = await daemon(join(dir, ".s.PGSQL.5432"), () =>
    contained("postgres", ["-D", data, "-k", dir, ...settings.flatMap((each) => ["-c", each])], AS_NOBODY),
  );
  while ((await contained("pg_isready", ["-h", dir, "-U", "bgd"])).failed) await sleep(50);
  const sql = `postgresql://bgd@/postgres?host=${dir}`;
  await finish(contained("bgd", ["migrate", "apply", sql]));

  const port = await freePort();
  const config = join(dir, "buildgrid.yaml");
  writeFileSync(config, buildGridConfig(port, sql, join(dir, "blobs")));
  const server = await daemon(port, () => contained("bgd", ["server", "start", config]));
  return {
    server,
    port,
    url: `grpc://127.0.0.1:${port}`,
    kill: () => Promise.all([server.kill(), database.kill()]),
  };
}

const buildGridConfig = (port: number, sql: string, blobs: string) => `
server:
  - !channel { address: "127.0.0.1:${port}", insecure-mode: true }
connections:
  - !sql-connection &sql { connection-string: "${sql}" }
storages:
  - !disk-storage &blobs { path: "${blobs}" }
caches:
  - !lru-action-cache &results { storage: *blobs, max-cached-refs: 1000, allow-updates: true }
schedulers:
  - !sql-scheduler &scheduler
    sql: *sql
    storage: *blobs
    action-cache: *results
    property-set: !dynamic-property-set { match-property-keys: [pool] }
    bot-session-keepalive-timeout: 5
    session-expiry-timer-interval: 1
    poll-interval: 0.1
    bot-poll-interval: 0.1
    assigners:
      - !priority-age-assigner { count: 1, interval: 0.1 }
instances:
  - name: ${INSTANCE}
    services:
      - !action-cache { cache: *results }
      - !execution { scheduler: *scheduler }
      - !cas { storage: *blobs }
      - !bytestream { storage: *blobs }
thread-pool-size: 50
`;
