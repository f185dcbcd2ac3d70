import { addLibraryOf, definePlugin } from "dart-build";
import { isSubtype } from "dart-build/kernel";

const TRACKED = "lib/analytics.dart#tracked";
const CALLBACKS = ["onTap", "onPressed", "onLongPress"];

/**
 * Turns `Button(onTap: pay)` into `Button(onTap: tracked("Button.onTap lib/cart.dart:7", pay))`.
 * A const widget stays as it is, since the compiler has made it already.
 */
export default definePlugin({
  name: "tap-analytics",
  cacheKey: "",
  perLibrary: true,
  apply({ hooks }) {
    hooks.run.tap("tap-analytics", (build) => addLibraryOf(build, TRACKED));
    hooks.transformKernel.tap("tap-analytics", (program) => {
      const { types } = program.builder;
      const callback = types.function([], types.void);
      program.eachMember(["lib/**", "bin/**"], (member) => {
        member.transform({
          ConstructorInvocation({ target, arguments: args }, b, { location }) {
            const callee = target.declaration;
            if (callee?.kind !== "Constructor" || !location) return;
            for (const argument of args.named.filter(({ name }) => CALLBACKS.includes(name))) {
              const type = callee.function.named.find(({ name }) => name === argument.name)?.type;
              // Some widgets pass their `onTap` an index or a position. Those need a wrapper of their own.
              if (!type || !isSubtype(type, types.nullable(callback)) || !isSubtype(callback, type)) continue;
              const id = `${target.className}.${argument.name} ${program.pathOf(location.file)}:${location.line}`;
              argument.value = b.as(b.call(TRACKED, [id, argument.value]), type);
              program.countChange();
            }
          },
        });
      });
    });
  },
});
