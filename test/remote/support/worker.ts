/** A worker for BuildGrid, which comes with none: it takes leases, and hands each to the real buildbox-run. */
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as grpc from "@grpc/grpc-js";
import protobuf from "protobufjs";
import { contained, INSTANCE, type Mounts, runnerArgs, startStorage } from "./servers.ts";

const { root } = protobuf.parse(`syntax = "proto3";
message Request { string name = 1; Session session = 2; }
message Session { string name = 1; string botId = 2; int32 status = 3; Worker worker = 4; repeated Lease leases = 5; }
message Worker { repeated Device devices = 1; }
message Device { string handle = 1; repeated Property properties = 2; }
message Property { string key = 1; string value = 2; }
message Lease { int32 state = 2; Status status = 3; string id = 7; Any payload = 8; Any result = 9; }
message Status { int32 code = 1; }
message Any { string typeUrl = 1; bytes value = 2; }`);
const [Request, Session] = ["Request", "Session"].map((name) => root.lookupType(name));
const [HEALTHY, ACTIVE, COMPLETED] = [1, 2, 4];
const ACTION_RESULT = "type.googleapis.com/build.bazel.remote.execution.v2.ActionResult";

export async function startWorker(grid: { port: number }, dir: string, pool: string, mounts?: Mounts) {
  const remote = [`--cas-remote=http://127.0.0.1:${grid.port}`, `--cas-instance=${INSTANCE}`];
  const storage = await startStorage(join(dir, "blobs"), remote);
  const client = new grpc.Client(`127.0.0.1:${grid.port}`, grpc.credentials.createInsecure());
  const ask = (method: string, name: string, session) =>
    new Promise<typeof session>((resolve, reject) =>
      client.makeUnaryRequest(
        `/google.devtools.remoteworkers.v1test2.Bots/${method}`,
        (request) => Buffer.from(Request.encode(request).finish()),
        (bytes) => Session.toObject(Session.decode(bytes), { arrays: true }),
        { name, session },
        // The server holds a call for most of this time, unless it has news.
        { deadline: Date.now() + 1500 },
        (error, response) => (error ? reject(error) : resolve(response)),
      ),
    );

  const jobs = new Map<string, { runner: ReturnType<typeof contained>; outcome: object }>();
  let taken = 0;
  const take = ({ id, payload }) => {
    const [action, result] = ["action", "result"].map((name) => join(mkdtempSync(join(dir, "job-")), name));
    writeFileSync(action, payload.value);
    const runner = contained("buildbox-run", [
      `--remote=http://127.0.0.1:${storage.port}`,
      `--action=${action}`,
      `--action-result=${result}`,
      ...runnerArgs(mounts),
    ]);
    const job = { runner, outcome: {} };
    jobs.set(id, job);
    taken++;
    void runner.then(({ failed }) => {
      const outcome = failed
        ? { status: { code: grpc.status.INTERNAL } }
        : { status: {}, result: { typeUrl: ACTION_RESULT, value: readFileSync(result) } };
      job.outcome = { ...outcome, state: COMPLETED };
    });
  };

  let isAlive = true;
  const serve = async () => {
    const devices = [{ handle: "machine", properties: [{ key: "pool", value: pool }] }];
    let session = await ask("CreateBotSession", INSTANCE, {
      botId: randomUUID(),
      status: HEALTHY,
      worker: { devices },
    });
    while (isAlive) {
      const active = session.leases.filter(({ state }) => state === ACTIVE);
      for (const lease of active) if (!jobs.has(lease.id)) take(lease);
      // The others have been reported, or cancelled.
      for (const [id, { runner }] of jobs)
        if (!active.some((lease) => lease.id === id) && jobs.delete(id)) runner.kill("SIGKILL");
      // A short job is then reported without waiting for a held call.
      await Promise.race([Promise.all(session.leases.map(({ id }) => jobs.get(id)?.runner)), sleep(500)]);
      if (!isAlive) return;
      const leases = session.leases.map((lease) => ({ ...lease, ...jobs.get(lease.id)?.outcome }));
      session = await ask("UpdateBotSession", session.name, { ...session, leases }).catch((error) =>
        error.code === grpc.status.DEADLINE_EXCEEDED ? session : Promise.reject(error),
      );
    }
  };
  const serving = (async () => {
    while (isAlive) await serve().catch(() => sleep(200));
  })();

  return {
    /** How many actions it has been given. */
    get taken() {
      return taken;
    },
    /** Ends it without a word to the server. */
    async kill() {
      isAlive = false;
      for (const { runner } of jobs.values()) runner.kill("SIGKILL");
      await Promise.all([serving, storage.kill()]);
      client.close();
    },
  };
}
