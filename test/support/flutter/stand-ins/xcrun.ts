import { join } from "node:path";
import which from "which";
import { type Call, fail, record, runReal } from "./stand-in.ts";

const SDKS: Record<string, string> = {
  iphoneos: "iPhoneOS",
  iphonesimulator: "iPhoneSimulator",
  macosx: "MacOSX",
};
const LLVM: Record<string, string> = {
  ar: "llvm-ar",
  dsymutil: "dsymutil",
  strip: "llvm-strip",
  lipo: "llvm-lipo",
};

/** Answers for Xcode, and hands the work to LLVM's real tools, which reject what they do not know. */
export function main(call: Call) {
  record(call);
  const args = [...call.args];
  const sdkName = args[0] === "--sdk" || args[0] === "-sdk" ? args.splice(0, 2)[1] : "macosx";
  const sdk = SDKS[sdkName] ?? fail(`xcrun: error: SDK "${sdkName}" cannot be located`);
  const sdkPath = join(call.root, "xcode/SDKs", `${sdk}.sdk`);
  const [tool = "", ...rest] = args;

  if (tool === "--show-sdk-path") console.log(sdkPath);
  else if (tool === "--show-sdk-version") console.log("26.0");
  else if (tool === "--find" || tool === "-f") console.log(find(rest[0]));
  else if (tool === "ld") runReal(find("ld"), rest);
  else if (tool === "cc" || tool === "clang") runReal("clang", [...appleDefaults(rest, sdkPath), ...rest]);
  else if (tool.startsWith("-")) fail(`xcrun: error: unrecognized option: ${tool}`, 64);
  else runReal(llvmTool(LLVM[tool] ?? fail(`xcrun: error: unable to find utility "${tool}"`, 72)), rest);
}

function find(tool: string) {
  const name = { ...LLVM, clang: "clang", ld: "ld64.lld" }[tool];
  return which.sync(llvmTool(name ?? fail(`xcrun: error: unable to find utility "${tool}"`, 72)));
}

/** What Apple's clang assumes and another must be told. */
function appleDefaults(args: string[], sdkPath: string) {
  if (args.some((arg) => arg.startsWith("--target="))) return [];
  const arch = args.includes("-arch") ? args[args.indexOf("-arch") + 1] : "arm64";
  const minimum = args
    .map((arg) => /^-m(iphoneos|iphonesimulator)-version-min=/.exec(arg)?.[1])
    .find(Boolean);
  const os = { iphoneos: "ios", iphonesimulator: "ios-simulator" }[minimum ?? ""] ?? "macos11";
  return [
    `--target=${arch}-apple-${os}`,
    ...(args.includes("-isysroot") ? [] : ["-isysroot", sdkPath]),
    ...(args.includes("-c") ? [] : ["-fuse-ld=lld", "-mlinker-version=1000"]),
  ];
}

/** Debian installs some of these only under a name that ends in the version. */
function llvmTool(name: string) {
  const names = [name, ...Array.from({ length: 12 }, (_, index) => `${name}-${25 - index}`)];
  return names.find((each) => which.sync(each, { nothrow: true })) ?? name;
}
