import { execa } from "execa";

/** Runs tools for code that is tested outside a build. */
export const runTool = ({ command, args, cwd }: { command: string; args: string[]; cwd?: string }) =>
  execa(command, args, { cwd });
