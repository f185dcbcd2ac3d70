import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import { runTool } from "../../system/processes/tool.ts";
import { findInNdk, findLlvm } from "../linker/programs.ts";
import type { Found } from "./find.ts";

const TOOL = "llvm-symbolizer";
const ARCHITECTURES: Readonly<Record<string, string>> = { x64: "x86_64", arm64: "arm64" };

export interface SourceFrame {
  readonly function: string;
  /** A URI. A stub of the VM has none. */
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  /** Whether it was inlined into the next frame. */
  readonly inlined: boolean;
}

/** For each address, its frames from the innermost outwards. An address outside the code has none. */
export async function lookUp({ path, cpu }: Found, addresses: readonly bigint[]): Promise<SourceFrame[][]> {
  const command = findLlvm(TOOL, process.env) ?? findInNdk(TOOL, process.env);
  if (!command) {
    throw new MissingToolError({
      code: "symbolizer-missing",
      message: `${TOOL}, which reads the debug information, is neither on PATH nor in an Android NDK.`,
      hint: 'Install LLVM ("apt install llvm" or "brew install llvm"), and put its bin folder on PATH.',
    });
  }
  const arch = ARCHITECTURES[cpu];
  const { stdout } = await runTool({
    tool: TOOL,
    command,
    // "short" takes each name from DWARF. Mach-O's symbol table would cost a private one its underscore.
    args: [
      `--obj=${path}`,
      "--functions=short",
      "--no-demangle",
      ...(arch ? [`--default-arch=${arch}`] : []),
    ],
    // Its own settings could change the output, or send the build id to a server.
    env: { LLVM_SYMBOLIZER_OPTS: "", DEBUGINFOD_URLS: "" },
    input: addresses.map((address) => `0x${address.toString(16)}\n`).join(""),
  });
  return stdout.split(/\r?\n\r?\n/).map(parseAnswer);
}

/** Two lines for each frame: the function, and `file:line:column`. What is unknown is `??` or 0. */
function parseAnswer(answer: string): SourceFrame[] {
  const frames = [...answer.matchAll(/^(.+)\r?\n(.*):(\d+):(\d+)\r?$/gm)].filter(([, name]) => name !== "??");
  return frames.map(([, name = "", file, line, column], index) => ({
    function: name,
    file: file === "??" ? undefined : file,
    line: Number(line) || undefined,
    column: Number(column) || undefined,
    inlined: index < frames.length - 1,
  }));
}
