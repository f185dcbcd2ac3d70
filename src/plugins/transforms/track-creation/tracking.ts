import {
  type Class,
  type Library,
  type Procedure,
  type Program,
  pragmasOf,
  type Reference,
} from "../../../kernel/index.ts";
import type { TrackCreationOptions } from "./index.ts";
import { Marker } from "./marker.ts";

const WIDGETS = "package:flutter/src/widgets";
const INSPECTOR = `${WIDGETS}/widget_inspector.dart`;

/** Newer frameworks mark their base classes with it, and read locations through `dart:developer`. */
const PRAGMA = "track-creation-locations";

/** The topmost tracked class of a hierarchy. */
export interface Root {
  readonly base: Class;
  readonly marker: Marker;
  /** The field of `base` that holds the location. The first call adds it. */
  field(): Reference;
}

/** Which classes are tracked, and through which interface. */
export class Tracking {
  readonly #roots = new Map<Reference, Root | undefined>();

  /**
   * @param base The class that is tracked by its name.
   * @param marker Its interface, and that of extension methods that count as factories.
   * @param pragmaMarker The interface of the classes with the pragma, if those are tracked.
   */
  private constructor(
    readonly program: Program,
    readonly base: Class | undefined,
    readonly marker: Marker,
    readonly pragmaMarker: Marker | undefined,
    readonly factoryAnnotation: string | undefined,
  ) {}

  /** Undefined if the program has nothing to track and the transform is optional. */
  static of(program: Program, options: TrackCreationOptions): Tracking | undefined {
    const known = (uri: string, name: string): Class | undefined => {
      const found = program.findLibrary(uri)?.find(name);
      return found?.kind === "Class" ? found : undefined;
    };
    if (options.optional && options.base && !program.find(options.base)) return undefined;
    const base = options.base ? program.class(options.base) : known(`${WIDGETS}/framework.dart`, "Widget");
    const markerOf = (declaration: Class | undefined): Marker | undefined =>
      declaration && new Marker(declaration);
    const given = markerOf(options.interface ? program.class(options.interface) : undefined);
    const general = given ?? markerOf(known("dart:developer", "_HasCreationLocation"));
    const ofBase = base && (given ?? markerOf(known(INSPECTOR, "_HasCreationLocation")) ?? general);
    const marker = ofBase ?? general;
    if (!marker) {
      program.unmatched({
        severity: "error",
        message: "The program does not import Flutter's widgets.",
        hint: `To track a class of your own, set ${options.base ? "" : '"base" and '}"interface".`,
      });
      return undefined;
    }
    if (options.factory && !options.optional && !program.find(options.factory))
      program.member(options.factory);
    const factory = options.factory ?? known(INSPECTOR, "_WidgetFactory")?.toString();
    const tracking = new Tracking(program, base, marker, options.base ? undefined : general, factory);
    if (base) tracking.rootOf(base.reference)?.field();
    return tracking;
  }

  isFactory(method: Procedure): boolean {
    return this.factoryAnnotation !== undefined && method.annotation(this.factoryAnnotation) !== undefined;
  }

  /** Through `extends` alone: a class that only implements the base has no constructor of it to call. */
  rootOf(reference: Reference): Root | undefined {
    if (!this.#roots.has(reference)) this.#roots.set(reference, this.#findRoot(reference));
    return this.#roots.get(reference);
  }

  /** A class that implements a root, as a mock does, is promised to have the getter too. Its answer is null. */
  completeImplementers({ classes }: Library): void {
    for (const owner of classes.filter(({ isAbstract }) => !isAbstract)) {
      const markers = new Set(owner.ancestors.map(({ reference }) => this.rootOf(reference)?.marker));
      for (const marker of markers) marker?.completeImplementer(owner);
    }
  }

  #findRoot(reference: Reference): Root | undefined {
    const rootAt = (base: Class, marker: Marker): Root => {
      let field: Reference | undefined;
      const fieldOnce = (): Reference => {
        field ??= marker.fieldIn(base).reference;
        return field;
      };
      return { base, marker, field: fieldOnce };
    };
    if (reference === this.base?.reference) return rootAt(this.base, this.marker);
    const owner = reference.libraryUri.startsWith("dart:") ? undefined : reference.declaration;
    if (owner?.kind !== "Class") return undefined;
    const inherited = owner.supertype ? this.rootOf(owner.supertype.class) : undefined;
    if (inherited || !this.pragmaMarker || !pragmasOf(owner).includes(PRAGMA)) return inherited;
    // A class that the named one extends would give that one a second location.
    return this.base?.isSubclassOf(owner) ? undefined : rootAt(owner, this.pragmaMarker);
  }
}
