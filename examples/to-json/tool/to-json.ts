import { definePlugin } from "dart-build";
import { type Statement, sourceNameOf } from "dart-build/kernel";

const onlyThrows = (body: Statement | null): boolean =>
  body?.kind === "ReturnStatement" && body.value?.kind === "Throw";

/**
 * Gives each class that is marked `@serializable` a `toJson` of its public fields, with no generated file. `jsonEncode`
 * finds the method by itself. To call it from Dart code, declare it with a body that only throws.
 */
export default definePlugin({
  name: "to-json",
  cacheKey: "",
  perLibrary: true,
  apply({ hooks }) {
    hooks.transformKernel.tap("to-json", (program) => {
      program.eachLibrary("lib/**", ({ classes }) => {
        for (const owner of classes.filter((each) => each.annotation("lib/serializable.dart#serializable"))) {
          const b = program.builder.at(owner);
          const [key, value] = [b.types.string, b.types.nullable(b.types.object)];
          const fields = owner.superclasses.toReversed().flatMap((each) => (each.mixin ?? each).fields);
          const names = fields.flatMap((field) => (field.isStatic ? [] : (sourceNameOf(field) ?? [])));
          const shown = names.filter((name) => !name.startsWith("_"));
          const json = b.map(
            key,
            value,
            shown.map((name) => [name, b.property(b.this(), name)]),
          );

          const declared = owner.findMember("toJson");
          if (!declared) {
            owner.addProcedure({ name: "toJson", returns: b.types.map(key, value), body: () => json });
          } else if (declared.kind === "Procedure" && onlyThrows(declared.function.body)) {
            declared.function.body = b.return(json);
          } else {
            continue;
          }
          program.countChange();
        }
      });
    });
  },
});
