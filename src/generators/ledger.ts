import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { digestOf } from "../system/digest.ts";
import { writeAtomically } from "../system/files/atomic.ts";
import { Globs, wayFrom } from "../system/files/globs.ts";
import { status } from "../system/files/status.ts";
import { type Generator, signatureOf } from "./generator.ts";
import { stateFolder } from "./state-folder.ts";

const Entry = z.object({
  path: z.string(),
  digest: z.string(),
  /** More than one run has left these contents here, so they are not a person's that happened to be saved during a run. */
  confirmed: z.boolean(),
  /** The digest that the file had before the last run, if that run changed it. */
  former: z.optional(z.string()),
});
export type Entry = z.infer<typeof Entry>;

const digests = z.record(z.string(), z.string());

const Account = z.object({
  /** These two folders count from the ledger's workspace. */
  config: z.string(),
  cwd: z.string(),
  /** The config file and the package of the build that last listed it. */
  listedBy: z.optional(z.string()),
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

/** The files of a generator that its config no longer lists, and that no other generator takes over. */
export interface Abandoned {
  readonly account: Account;
  readonly cwd: string;
  readonly entries: readonly Entry[];
}

/** The generators of one config, and where it is. */
export interface Listing {
  readonly configDir: string;
  readonly configFile: string | undefined;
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

    let account = this.#accounts.find((each) => this.#isFor(each, generator));
    if (!account) {
      account = { config, cwd, plugin, name, signature: signatureOf(generator), entries: [], lastRun: {} };
      this.#accounts.push(account);
      this.#migrate(account, generator, outputs, listing);
    }
    account.listedBy = this.#listerOf(listing);
    for (const old of this.#unlisted(listing)) {
      if (old.config !== config && !this.#wasListedBy(old, listing)) continue;
      const passes = this.#passesTo(generator, outputs, old);
      account.entries.push(
        ...old.entries.filter(passes).map((each) => ({ ...each, path: this.#rebase(old, each, generator) })),
      );
      old.entries = old.entries.filter((entry) => !passes(entry));
      if (old.entries.length === 0) this.#accounts = this.#accounts.filter((each) => each !== old);
    }
    return account;
  }

  /** Only those of `generate` count. People run build_runner and Flutter's tool by themselves too, on the same files. */
  abandoned(listing: Listing): Abandoned[] {
    return this.#unlisted(listing)
      .filter((account) => account.plugin === "generate" && this.#wasListedBy(account, listing))
      .flatMap((account) => {
        const heirs = listing.generators.map((each) =>
          this.#passesTo(each, new Globs(each.cwd, each.outputs), account),
        );
        const entries = account.entries.filter((entry) => !heirs.some((passes) => passes(entry)));
        const hasWork = entries.length > 0 || account.running;
        return hasWork ? { account, cwd: join(this.root, account.cwd), entries } : [];
      });
  }

  close({ account, entries }: Abandoned): void {
    account.entries = account.entries.filter((entry) => !entries.includes(entry));
    if (account.entries.length === 0) this.#accounts = this.#accounts.filter((each) => each !== account);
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

  #isFor(account: Account, generator: Generator): boolean {
    return account.cwd === wayFrom(this.root, generator.cwd) && account.signature === signatureOf(generator);
  }

  #unlisted({ generators }: Listing): Account[] {
    return this.#accounts.filter((account) => !generators.some((each) => this.#isFor(account, each)));
  }

  #listerOf({ configFile, projectRoot }: Listing): string | undefined {
    return configFile && JSON.stringify([configFile, projectRoot].map((path) => wayFrom(this.root, path)));
  }

  #wasListedBy({ listedBy }: Account, listing: Listing): boolean {
    return listedBy !== undefined && listedBy === this.#listerOf(listing);
  }

  /** Tells which of the files in an `old` account this generator takes over. */
  #passesTo(generator: Generator, outputs: Globs, old: Account): (entry: Entry) => boolean {
    const isSuccessor = old.name === generator.name && old.cwd === wayFrom(this.root, generator.cwd);
    return (entry) =>
      old.plugin === generator.plugin && (isSuccessor || outputs.has(this.#rebase(old, entry, generator)));
  }

  #rebase(account: Account, { path }: Entry, { cwd }: Generator): string {
    return wayFrom(cwd, join(this.root, account.cwd, path));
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
