import type { Problem } from "../diagnostics/diagnostic.ts";

const FREE_SPACE =
  'Free some space there. "dart-build cache prune" may help, and TMPDIR moves the scratch files.';
const IN_THE_WAY = "Move it away, or choose another path.";
const MORE_FILES = 'Raise the limit with "ulimit -n", or lower --jobs.';

/** What each of the system's error codes means, and what to do. */
const FAULTS: Readonly<Record<string, readonly [meaning: string, hint: string]>> = {
  ENOSPC: ["The disk is full", FREE_SPACE],
  EDQUOT: ["Your disk quota is used up", FREE_SPACE],
  EFBIG: ["A file is larger than is allowed here", 'Check "ulimit -f", or use another file system.'],
  EACCES: ["Permission is denied", "Check the permissions of that path."],
  EPERM: ["Permission is denied", "Check the permissions of that path, and that no program has it open."],
  EROFS: ["The file system is read-only", "Choose a folder that can be written to."],
  ENOTDIR: ["A file is where a folder is needed", IN_THE_WAY],
  EEXIST: ["A file is where a folder is needed", IN_THE_WAY],
  EISDIR: ["A folder is where a file is needed", IN_THE_WAY],
  ERR_FS_EISDIR: ["A folder is where a file is needed", IN_THE_WAY],
  ENOTEMPTY: ["A folder is not empty", "Another program may be writing there. Build again."],
  ENOENT: ["A file or folder is missing", "If it was deleted or moved during the build, build again."],
  ESTALE: ["A file on a network drive was replaced", "Build again."],
  ELOOP: ["Symbolic links lead in a circle", "Correct the link on that path."],
  ENAMETOOLONG: ["A name or path is too long", "Shorten it."],
  EXDEV: ["The two paths are on different file systems", "Keep them on one."],
  EBUSY: ["A file is in use", "Close the program that has it open, or unmount it."],
  ETXTBSY: ["A program is running from this file", "Stop it."],
  EMFILE: ["Too many files are open", MORE_FILES],
  ENFILE: ["Too many files are open", MORE_FILES],
  ENOTSUP: ["The file system cannot do this", "Use a folder on a local disk."],
  EIO: ["The disk could not be read or written", "Check the disk, or the connection to it."],
};

/** The diagnostic for an error of the file system. Undefined for any other error. */
export function fileSystemProblem(cause: unknown): Problem | undefined {
  const { code = "", message } = (cause ?? {}) as Partial<NodeJS.ErrnoException>;
  const [meaning, hint] = (Object.hasOwn(FAULTS, code) && FAULTS[code]) || [];
  if (!meaning) return undefined;
  return {
    code: code === "ENOENT" ? "file-missing" : "file-system-error",
    message: `${meaning} (${message}).`,
    hint,
    cause,
  };
}

/** For a tool that has said so, in these words. */
export function diskFull(words: string): Problem {
  return { code: "file-system-error", message: `The disk is full (${words}).`, hint: FREE_SPACE };
}
