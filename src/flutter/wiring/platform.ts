/** How far dart-build is part of a native project's build. */
export interface Role {
  /** Whether Flutter's step compiles through dart-build, or dart-build has taken that step's place. */
  readonly compiles: boolean;
  /** A step may compress as the config says, or always, because of a flag or property of its own. */
  readonly compresses: "as configured" | "always" | "never";
}

/** One of a Flutter app's native projects. Paths count from the app's folder. */
export interface Platform {
  readonly name: string;
  /** The file that calls Flutter's step. */
  findProjectFile(root: string): string | undefined;
  /** A file that the wired project file includes, copied from `resources/wiring`. */
  readonly helper?: string;
  role(text: string, root: string): Role;
  /** The project file with dart-build wired in, which it may be already, or undefined if it has no call of Flutter's step to attach to. */
  wire(text: string, file: string, root: string): string | undefined;
  unwire(text: string): string;
}

export function lineEndingOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}
