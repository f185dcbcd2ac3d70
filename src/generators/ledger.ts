import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { digestOf } from "../system/digest.ts";
import { writeAtomically } from "../system/files/atomic.ts";
import { type Globs, wayFrom } from "../system/files/globs.ts";
import { status } from "../system/files/status.ts";
import { type Generator, signatureOf } from "./generator.ts";

const Entry = z.object({
  path: z.string(),
  digest: z.string(),
  /** More than one run has made a file here, so it is not a person's that happened to be saved during a run. */
  confirmed: z.boolean(),
});
export type Entry = z.infer<typeof Entry>;

const digests = z.record(z.string(), z.string());

const Account = z.object({
  /** These two folders count from the ledger's workspace. */
  config: z.string(),
  cwd: z.string(),
  plugin: z.string(),
  name: z.string(),
  signature: z.string(),
  /** The files that the generator created. A file is still its own only while it has one of these digests. */
  entries: z.array(Entry),
  /** What its last run here left among the outputs, which an incremental generator trusts to be there. */
  lastRun: digests,
  /** The circumstances of that run: see `circumstancesOf`. */
  circumstances: z.optional(z.string()),
  /** The state of the inputs and outputs when they were last known to agree. */
  settled: z.optional(
    z.object({ state: z.string(), reads: z.array(z.string()), step: z.string(), cached: z.boolean() }),
  ),
  /** Set during a run, and so still set if the build was killed: its globs, and the matches that were not its own. */
  running: z.optional(z.object({ outputs: z.array(z.string()), others: z.array(z.string()) })),
});
/** What the ledger holds about one generator. */
export type Account = z.infer<typeof Account>;

const Version2 = z.object({ version: z.literal(2), generators: z.array(Account) });
const Version1 = z.object({
  version: z.literal(1),
  files: z.array(z.tuple([z.string(), z.object({ digest: z.string(), restored: z.boolean() })])),
});

export function stateFolder(root: string): string {
  return join(root, ".dart_tool", "dart_build", "generate");
}

/** The generators of one config, and where it is. */
export interface Listing {
  readonly configDir: string;
  readonly projectRoot: string;
  readonly generators: readonly Generator[];
}

/** Records which files of a workspace are generated, and by what. Read and write it only under the workspace's lock. */
export class Ledger {
  readonly #file: string;
  #accounts: Account[];
  #saved: string;
  readonly #migrated: string[] = [];

  constructor(private readonly root: string) {
    this.#file = join(stateFolder(root), "ledger.json");
    // Without a ledger, nothing is deleted.
    this.#accounts = readJson(this.#file, Version2)?.generators ?? [];
    this.#saved = JSON.stringify(this.#accounts);
  }

  /**
   * A generator's account. It takes over the files of a generator that its config no longer lists: all of them if the
   * two have one name and folder, and otherwise those that match its `outputs`.
   */
  open(generator: Generator, outputs: Globs, listing: Listing): Account {
    const { plugin, name } = generator;
    const config = wayFrom(this.root, listing.configDir);
    const cwd = wayFrom(this.root, generator.cwd);
    const isFor = (account: Account, other: Generator): boolean =>
      account.cwd === wayFrom(this.root, other.cwd) && account.signature === signatureOf(other);

    let account = this.#accounts.find((each) => isFor(each, generator));
    if (!account) {
      account = { config, cwd, plugin, name, signature: signatureOf(generator), entries: [], lastRun: {} };
      this.#accounts.push(account);
      this.#migrate(account, generator, outputs, listing);
    }
    for (const old of this.#accounts) {
      if (old.config !== config || old.plugin !== plugin) continue;
      if (listing.generators.some((listed) => isFor(old, listed))) continue;
      const rebase = (path: string): string => wayFrom(generator.cwd, join(this.root, old.cwd, path));
      const isSuccessor = old.name === name && old.cwd === cwd;
      const passes = ({ path }: Entry): boolean => isSuccessor || outputs.has(rebase(path));
      account.entries.push(
        ...old.entries.filter(passes).map((each) => ({ ...each, path: rebase(each.path) })),
      );
      old.entries = old.entries.filter((entry) => !passes(entry));
      if (old.entries.length === 0) this.#accounts = this.#accounts.filter((each) => each !== old);
    }
    return account;
  }

  /** The accounts of runs that were killed, with the folder that each ran in. */
  get interrupted(): [Account, string][] {
    return this.#accounts.filter((each) => each.running).map((each) => [each, join(this.root, each.cwd)]);
  }

  save(): void {
    const text = JSON.stringify(this.#accounts);
    if (text !== this.#saved) writeAtomically(this.#file, `{"version":2,"generators":${text}}`);
    this.#saved = text;
    for (const file of this.#migrated.splice(0)) rmSync(file, { force: true });
  }

  /** Version 1 has a file for each generator, in the app's folder, named by a digest of its settings. */
  #migrate(
    account: Account,
    generator: Generator,
    outputs: Globs,
    { projectRoot, generators }: Listing,
  ): void {
    const dir = stateFolder(projectRoot);
    const nameOf = (each: Generator): string =>
      `${digestOf(JSON.stringify([each.cwd, each.command, each.outputs])).slice(0, 16)}.json`;
    const ofOthers = generators.filter((other) => other !== generator).map(nameOf);
    for (const name of status(dir) ? readdirSync(dir) : []) {
      if (!/^[\da-f]{16}\.json$/.test(name) || ofOthers.includes(name)) continue;
      const files = readJson(join(dir, name), Version1)?.files ?? [];
      if (!files.every(([path]) => outputs.has(path))) continue;
      for (const [path, { digest, restored }] of files) {
        account.entries.push({ path, digest, confirmed: false });
        if (!restored) account.lastRun[path] = digest;
      }
      this.#migrated.push(join(dir, name));
    }
  }
}

function readJson<T>(file: string, schema: z.ZodMiniType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}
