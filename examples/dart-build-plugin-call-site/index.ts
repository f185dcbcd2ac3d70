import { definePlugin, type Plugin } from "dart-build";
import type { Builder, Context, Expression, Node } from "dart-build/kernel";

export interface CallSiteOptions {
  /** The named `String?` parameter to fill in. Default: `callSite`. */
  parameter?: string;
  /** Globs for the libraries whose calls are changed. Default: all. */
  library?: string | string[];
}

type Call = Node<"StaticInvocation" | "InstanceInvocation" | "ConstructorInvocation">;

/**
 * Given `void log(String text, {String? callSite})`, turns `log("hi")` into `log("hi", callSite: "lib/a.dart:7")`.
 * Unlike a stack trace, that costs nothing at run time and survives obfuscation.
 */
export default function callSite({ parameter = "callSite", library = "**" }: CallSiteOptions = {}): Plugin {
  const isOurs = ({ name }: { name: string }): boolean => name === parameter;

  function fillIn(call: Call, b: Builder, { location }: Context): Expression | undefined {
    const callee = call.target.declaration;
    if (!location || !callee || !("function" in callee)) return;
    if (!callee.function.named.some(isOurs) || call.arguments.named.some(isOurs)) return;
    // A file's own URI differs between machines; these two do not.
    const file = b.program.pathOf(location.file) ?? b.program.source(location.file)?.importUri;
    const named = { [parameter]: `${file}:${location.line}` };
    return { ...call, arguments: b.arguments(call.arguments, { named }) };
  }

  return definePlugin({
    name: "call-site",
    cacheKey: [parameter, library],
    perLibrary: true,
    rule: `the parameter ${parameter}`,
    apply({ hooks }) {
      hooks.transformKernel.tap("call-site", (program) => {
        program.eachLibrary(library, (each) =>
          each.transform({
            StaticInvocation: fillIn,
            InstanceInvocation: fillIn,
            ConstructorInvocation: fillIn,
          }),
        );
      });
    },
  });
}
