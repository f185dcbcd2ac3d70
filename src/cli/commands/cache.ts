import type { Command } from "commander";
import { loadSettings } from "../../builds.ts";
import { cacheUsage, cleanCache, pruneCache } from "../../cache/eviction.ts";
import type { CacheUsage } from "../../cache/prune.ts";
import type { ResolvedOptions } from "../../config/options.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { printJson } from "../render/json.ts";
import { showBytes } from "../render/text.ts";

interface CacheFlags extends OutputFlags {
  readonly config?: string;
  readonly cacheDir?: string;
  readonly maxSize?: string;
}

/** What to print as JSON, and as text. */
type Action = (options: ResolvedOptions) => [report: object, text: string];

export function register(program: Command): void {
  const cache = program.command("cache").description("show, prune or clean the local cache");
  const add = (name: string, description: string, action: Action): Command =>
    addOutputFlags(cache.command(name).description(description))
      .option("--config <file>", "the config file")
      .option("--cache-dir <dir>", "the local cache")
      .action((flags: CacheFlags) => perform(action, flags));
  add("stats", "show where the cache is and how large", stats);
  add("prune", "remove what was used least recently", prune).option(
    "--max-size <size>",
    'how much to keep, such as "1 GB" (default: the limit)',
  );
  add("clean", "remove everything", clean);
}

async function perform(action: Action, { config, cacheDir, maxSize, json }: CacheFlags): Promise<void> {
  const { options } = await loadSettings({ config, cacheDir, cacheMaxSize: maxSize });
  const [report, text] = action(options);
  if (json) printJson({ ok: true, directory: options.cacheDir, ...report });
  else process.stdout.write(`${text}\n`);
}

function show({ bytes, files }: CacheUsage): string {
  return `${showBytes(bytes)} in ${files} ${files === 1 ? "file" : "files"}`;
}

const stats: Action = ({ cacheDir, cacheMaxSize }) => {
  const usage = cacheUsage(cacheDir);
  return [
    { ...usage, maxBytes: cacheMaxSize },
    `${cacheDir}\n${show(usage)}; the limit is ${showBytes(cacheMaxSize)}.`,
  ];
};

const prune: Action = ({ cacheDir, cacheMaxSize }) => {
  const { removed, kept } = pruneCache(cacheDir, cacheMaxSize);
  return [{ removed, kept }, `Removed ${show(removed)}, and kept ${show(kept)}.`];
};

const clean: Action = ({ cacheDir }) => {
  const removed = cleanCache(cacheDir);
  return [{ removed }, `Removed ${show(removed)}.`];
};
