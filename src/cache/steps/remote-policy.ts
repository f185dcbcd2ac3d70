import { existsSync } from "node:fs";
import { isAbsolute, parse, resolve, sep } from "node:path";
import { findCheckout } from "../../dart/project/checkout.ts";
import type { StandardSchema } from "../../system/diagnostics/standard-schema.ts";
import { type HashedFile, isHashedFile } from "../../system/digest.ts";
import { isInside, isSafeRelative } from "../../system/files/paths.ts";
import { status } from "../../system/files/status.ts";
import { isRecord } from "../../system/records.ts";
import { filesIn, type Questions } from "./observations.ts";
import type { PortablePaths } from "./portable.ts";
import type { Step } from "./step.ts";

/** Node reads no larger file at once, and no tool of a build makes one. */
const MAX_RESULT_BYTES = 2 ** 31;
const MAX_PATHS = 200_000;
const MAX_CALLS = 1000;
const MAX_VARIABLES = 10_000;

/**
 * Says which entries of a step may pass between machines. An entry may name only what any checkout has: its own files,
 * its packages and its SDKs. Any other entry is neither uploaded nor used.
 */
export class RemotePolicy {
  readonly #schema: StandardSchema | undefined;
  readonly #declaredFiles: ReadonlySet<string>;
  readonly #checkout: string;

  constructor(
    { inputs, schema }: Pick<Step<unknown>, "inputs" | "schema">,
    private readonly portable: PortablePaths,
  ) {
    this.#schema = schema;
    this.#declaredFiles = new Set(filesIn(inputs).map(({ path }) => path));
    const { projectRoot } = portable;
    this.#checkout = findCheckout(projectRoot) ?? projectRoot;
  }

  /** To answer questions, a build reads the files that they name and hands their arguments to plugins. */
  allowsQuestions({ paths, calls, variables = [] }: Questions): boolean {
    return (
      paths.length <= MAX_PATHS &&
      variables.length <= MAX_VARIABLES &&
      calls.length <= MAX_CALLS &&
      paths.every((name) => name.startsWith("<<") && this.#mayRead(this.portable.decodePath(name))) &&
      calls.every(({ args }) => args.every((arg) => this.#allowsArgument(arg)))
    );
  }

  /** Needs only the sizes of the files, so that a refused result costs no download. */
  async allowsResult(value: unknown, files: readonly HashedFile[]): Promise<boolean> {
    if (files.reduce((sum, { size }) => sum + size, 0) > MAX_RESULT_BYTES) return false;
    if (!this.#schema) return namesNoPath(value);
    return !(await this.#schema["~standard"].validate(value)).issues;
  }

  #mayRead(path: string): boolean {
    if (this.portable.isScratch(path) || !this.#isShared(path)) return false;
    const stats = status(path);
    return !stats || stats.isFile() || stats.isDirectory();
  }

  /** A folder elsewhere, such as a system's headers, and a path that does not exist give a plugin nothing to read. */
  #allowsArgument(arg: string): boolean {
    const path = this.portable.decode(arg).replace(/^-[^=]*=/, "");
    if (!isAbsolute(path) && !leadsUp(path)) return true;
    const absolute = resolve(this.portable.projectRoot, path);
    if (isNetworkPath(absolute) && !this.#isShared(absolute)) return false;
    const stats = status(absolute);
    return !stats || stats.isDirectory() || (stats.isFile() && this.#isShared(absolute));
  }

  #isShared(path: string): boolean {
    return (
      this.portable.encode(path).startsWith("<<") ||
      isInside(this.#checkout, path) ||
      this.#declaredFiles.has(path)
    );
  }
}

/**
 * The check for a step without a schema. No text may lead to a place on this machine. And whatever has a `path` could
 * be taken for a file, so that is allowed only in a list that says where files go, as a bundle's entries do.
 */
function namesNoPath(value: unknown, inList = false): boolean {
  if (typeof value === "string") return !leadsUp(value) && !isLocalPath(value);
  if (Array.isArray(value)) return value.every((item) => namesNoPath(item, true));
  // A file that is left after decoding is one of the entry's own.
  if (!isRecord(value) || isHashedFile(value)) return true;
  const { path, file, symlink } = value;
  const placesFile =
    typeof path === "string" && isSafeRelative(path) && (isHashedFile(file) || typeof symlink === "string");
  if (path !== undefined && !(inList && placesFile)) return false;
  return Object.entries(value).every((entry) => entry.every((part) => namesNoPath(part)));
}

function leadsUp(text: string): boolean {
  return /(^|[/\\])\.\.([/\\]|$)/.test(text);
}

/** `/home/me/key` is one, and a route such as `/api/users` is not. */
function isLocalPath(text: string): boolean {
  if (!isAbsolute(text)) return false;
  const path = resolve(text);
  const { root } = parse(path);
  const [top = ""] = path.slice(root.length).split(sep);
  return isNetworkPath(path) || (top !== "" && existsSync(root + top));
}

/** Windows signs in to another machine just to tell whether such a path exists. */
function isNetworkPath(path: string): boolean {
  return path.startsWith("\\\\");
}
