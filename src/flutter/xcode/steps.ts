/** A call of Flutter's script for Xcode, with its shell and its action. */
export const FLUTTER_CALL: RegExp =
  /(?:(?:\/bin\/)?\b(?:ba|z)?sh +)?"?\$\{?FLUTTER_ROOT\}?"?\/packages\/flutter_tools\/bin\/(?:xcode_backend|macos_assemble)\.sh"?(?: +[\w-]+)?/g;

/** Which of its two steps a call runs. On macOS, the one that builds takes no argument. */
export function stepOf(call: string): "build" | "embed" | undefined {
  if (/ build$|macos_assemble\.sh"?$/.test(call)) return "build";
  return / embed(_and_thin)?$/.test(call) ? "embed" : undefined;
}
