import { definePlugin } from "dart-build";

/**
 * Gives each class that is marked `@serializable` a `toJson` of its public fields, with no generated file. `jsonEncode`
 * finds the method by itself. To call it from Dart code, declare it as `external`.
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
          const fields = owner.superclasses.toReversed().flatMap((each) => each.fields);
          const shown = fields.filter(({ isStatic, name }) => !isStatic && !name.startsWith("_"));
          const json = b.map(
            key,
            value,
            shown.map((field) => [field.name, b.property(b.this(), field)]),
          );

          const declared = owner.findMember("toJson");
          if (!declared) {
            owner.addProcedure({ name: "toJson", returns: b.types.map(key, value), body: () => json });
          } else if (declared.kind === "Procedure" && declared.isExternal) {
            declared.isExternal = false;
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
