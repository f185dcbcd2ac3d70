import { createRequire } from "node:module";
import type * as Koffi from "koffi";
import { distPath } from "../installation.ts";

type Kernel32 = ReturnType<typeof bindKernel32>;

const PROCESS_TERMINATE = 0x1;
const PROCESS_SET_QUOTA = 0x100;
const LIMIT_BREAKAWAY_OK = 0x800;
const LIMIT_KILL_ON_JOB_CLOSE = 0x2000;
/** `JOBOBJECT_EXTENDED_LIMIT_INFORMATION` on a 64-bit CPU. */
const EXTENDED_LIMITS = { infoClass: 9, size: 144, flagsOffset: 16 };

let kernel32: Kernel32 | undefined;

/**
 * A Windows job object: a process and all that it starts. The system kills them when this process ends, however it
 * ends. Node has a job of its own, but lets every grandchild leave it.
 */
export class WindowsJob {
  #isOpen = true;

  /** Undefined where the native module cannot load, as in a 32-bit Node. Such a machine still builds. */
  static create(): WindowsJob | undefined {
    try {
      kernel32 ??= bindKernel32();
    } catch {
      return undefined;
    }
    return new WindowsJob(kernel32, kernel32.createJob(null, null));
  }

  private constructor(
    private readonly system: Kernel32,
    private readonly handle: unknown,
  ) {
    this.#setLimits(LIMIT_BREAKAWAY_OK | LIMIT_KILL_ON_JOB_CLOSE);
  }

  /** Call it right after the start: only the children that the process starts from now on join the job. */
  add(pid: number): void {
    const child = this.system.openProcess(PROCESS_TERMINATE | PROCESS_SET_QUOTA, 0, pid);
    if (!child) return;
    this.system.assignToJob(this.handle, child);
    this.system.closeHandle(child);
  }

  kill(): void {
    if (this.#isOpen) this.system.terminateJob(this.handle, 1);
  }

  /** Lets what is left in the job live on, such as Gradle's daemon. */
  release(): void {
    this.#isOpen = false;
    this.#setLimits(LIMIT_BREAKAWAY_OK);
    this.system.closeHandle(this.handle);
  }

  #setLimits(flags: number): void {
    const limits = Buffer.alloc(EXTENDED_LIMITS.size);
    limits.writeUInt32LE(flags, EXTENDED_LIMITS.flagsOffset);
    this.system.setJobInformation(this.handle, EXTENDED_LIMITS.infoClass, limits, limits.length);
  }
}

/** The bundler copies only Koffi's modules for Windows, so no other system installs native code for this. */
function bindKernel32() {
  const koffi: typeof Koffi = createRequire(import.meta.url)(distPath(`koffi/${process.arch}.node`));
  const library = koffi.load("kernel32.dll");
  return {
    createJob: library.func("void* CreateJobObjectW(void*, void*)"),
    setJobInformation: library.func("int SetInformationJobObject(void*, int, void*, uint32_t)"),
    assignToJob: library.func("int AssignProcessToJobObject(void*, void*)"),
    terminateJob: library.func("int TerminateJobObject(void*, uint32_t)"),
    openProcess: library.func("void* OpenProcess(uint32_t, int, uint32_t)"),
    closeHandle: library.func("int CloseHandle(void*)"),
  };
}
