/** Signs that a hook reads more than its own package. */
import { isFile, isInside } from "../../../system/files/paths.ts";
import { status } from "../../../system/files/status.ts";
import type { Evidence } from "./likely-inputs.ts";
import { isNative, textOf } from "./native-files.ts";

/** A string with `..` in it, on a line that is no directive. */
const UPWARDS = /^(?!\s*(?:import|export|part|\/\/)).*?['"/]\.\.['"/]/m;

/** Whether a hook seems to build code from around its package, as one in `bindings/dart` does. */
export function looksOutside({ root, scripts, declared, checkout }: Evidence): boolean {
  if (root === undefined) return false;
  const isAround = (path: string): boolean =>
    !isInside(root, path) && isInside(checkout ?? root, path) && (isNative(path) || !isFile(path));
  return declared.some(isAround) || scripts.some((script) => UPWARDS.test(textOf(script)));
}

/** The ways in which a script or a build file finds what is installed on the machine, asks Git for a version, or runs Dart code. */
const SEARCH =
  /Platform\.(environment|resolvedExecutable)|pkg-config|['"](git|dart)['" ]|\bgit (describe|rev-)|\b(find_package|find_library|pkg_check_modules)\b/;
const ABSOLUTE_PATH = /(?:['"\s=]|-[IL])((?:\/|[A-Za-z]:[\\/])[\w.+@-][^\s'"$;:]*)/g;

/** Whether one of a hook's scripts or build files seems to use a folder of this machine, such as a vendor's SDK. */
export function usesMachine(files: readonly string[]): boolean {
  const namesFolder = (text: string): boolean =>
    [...text.matchAll(ABSOLUTE_PATH)].some(([, path = ""]) => status(path)?.isDirectory());
  return files
    .filter((path) => /(\.(dart|sh|cmake|mk)|CMakeLists\.txt|Makefile)$/i.test(path))
    .map(textOf)
    .some((text) => SEARCH.test(text) || namesFolder(text));
}
