/**
 * What the Dart sources of the platform say about some of its declarations. A flag bit or an enum value that an SDK
 * has moved survives a round trip, and would mislead every transform, but it contradicts one of these facts.
 */
import type { Kind } from "./schema.ts";

export interface Properties {
  readonly [name: string]: boolean | string | Properties;
}

/**
 * An example is a path, with a variable's name in brackets after that of its member. The SDK's code changes, so a
 * fact holds if one of its examples agrees with it, and says nothing if the SDK has none of them. A fact
 * needs several examples unless the public API or the name of its one example fixes the answer.
 */
export type Fact = readonly [properties: Properties, ...examples: string[]];

export const platformFacts = {
  Class: [
    [{ isAbstract: true, isInterface: true, isFinal: false, isBase: false }, "dart:core#Comparable"],
    [{ isAbstract: true, isFinal: true, isInterface: false, isSealed: false }, "dart:core#String"],
    [{ isFinal: true, isAbstract: false }, "dart:core#Runes"],
    [{ isSealed: true }, "dart:core#num"],
    [{ isMixinClass: true, isMixinDeclaration: false }, "dart:core#Iterable"],
    [{ hasConstConstructor: true, isAbstract: false, isMixinClass: false }, "dart:core#Duration"],
    [{ isBase: true, isAbstract: false }, "dart:collection#LinkedList"],
    [{ isEnum: true }, "dart:developer#TimelineStream", "dart:io#_RawSocketOptions"],
    [
      { isMixinDeclaration: true, isEnum: false },
      "dart:_internal#UnmodifiableListMixin",
      "dart:collection#_UnmodifiableSetMixin",
    ],
    [{ isAnonymousMixin: true }, "dart:collection#_SplayTreeMap&_SplayTree&MapMixin"],
    [
      { isEliminatedMixin: true, isAnonymousMixin: false },
      "dart:async#_AsyncStreamController",
      "dart:collection#UnmodifiableMapBase",
    ],
  ],
  Field: [
    [{ isConst: true, isStatic: true, isLate: false, isEnumElement: false }, "dart:core#DateTime.monday"],
    [{ isFinal: true, isConst: false, isStatic: false, isLate: false }, "dart:core#pragma.name"],
    [
      { isFinal: true, isStatic: true, isConst: false },
      "dart:ffi#nullptr",
      "dart:io#Platform.version",
      "dart:_internal#ClassID.cidArray",
    ],
    [{ isLate: true, isStatic: false }, "dart:core#_Uri.hashCode", "dart:io#IOSink.encoding"],
    [{ isCovariantByClass: true, isFinal: false }, "dart:math#MutableRectangle.left"],
    [{ isEnumElement: true }, "dart:developer#TimelineStream.gc"],
    [{ isExtensionTypeMember: true }, "dart:io#_NativeFSEvent.flagsIndex"],
    [{ type: { nullability: "nullable" } }, "dart:core#pragma.options"],
    [{ type: { nullability: "nonNullable" } }, "dart:core#pragma.name"],
  ],
  Constructor: [
    [{ isConst: true, isSynthetic: false, isExternal: false }, "dart:core#Duration.new"],
    [{ isConst: false, isSynthetic: false }, "dart:core#ArgumentError.value"],
    [{ isSynthetic: true, isConst: false }, "dart:core#Comparable.new", "dart:core#Iterator.new"],
  ],
  Procedure: [
    [{ isStatic: true, isAbstract: false, isConst: false, procedureKind: "method" }, "dart:core#print"],
    [{ isAbstract: true, isStatic: false, isExternal: false }, "dart:core#Comparable.compareTo"],
    [{ isExternal: true, isConst: false }, "dart:core#identical", "dart:core#Object.runtimeType"],
    [{ isConst: true, procedureKind: "factory" }, "dart:core#bool.fromEnvironment"],
    [{ isExtensionMember: true, isExtensionTypeMember: false }, "dart:core#EnumByName.byName"],
    [{ isExtensionTypeMember: true }, "dart:io#_NativeFSEvent.flags"],
    [{ isSynthetic: true }, "dart:ffi#Int.#sizeOf", "dart:async#AsyncError._stackTrace"],
    [{ procedureKind: "getter", stubKind: "regular" }, "dart:core#Iterable.first"],
    [{ procedureKind: "setter" }, "dart:core#List.first="],
    [{ procedureKind: "operator" }, "dart:core#Duration.+"],
    [{ function: { asyncMarker: "sync" } }, "dart:core#print"],
    [
      { function: { asyncMarker: "async" } },
      "dart:isolate#Isolate.spawnUri",
      "dart:developer#Service.getInfo",
      "dart:io#_File.readAsString",
    ],
  ],
  Variable: [
    [
      { isFinal: false, isRequired: false, isLate: false, isSynthesized: false },
      "dart:core#print(object)",
      "dart:core#identical(a)",
    ],
    [
      { isFinal: true, isConst: false, isLate: false },
      "dart:core#Function.apply(numArguments)",
      "dart:core#NoSuchMethodError.toString(argsBuf)",
      "dart:core#StringBuffer.writeCharCode(localBuffer)",
    ],
    [
      { isConst: true },
      "dart:core#Object.hashAllUnordered(mask)",
      "dart:core#UriData.contentAsBytes(percent)",
    ],
    [{ isLate: true }, "dart:async#Stream.reduce(value)", "dart:async#Future.doWhile(nextIteration)"],
    [
      { hasDeclaredInitializer: true, isFinal: false, isConst: false },
      "dart:core#DateTime.new(hour)",
      "dart:core#Iterable.length(count)",
      "dart:core#Iterable.join(buffer)",
    ],
    [{ isInitializingFormal: true }, "dart:core#Deprecated.new(message)", "dart:math#Point.new(x)"],
    [
      { isSuperFormal: true },
      "dart:ffi#Struct._fromTypedData(offset)",
      "dart:ffi#Array._(_offsetInBytes)",
      "dart:convert#JsonCyclicError.new(object)",
    ],
    [{ isCovariantByClass: true, isCovariant: false }, "dart:core#List.add(value)"],
    [
      { isRequired: true },
      "dart:core#DateTime._withUtc(isUtc)",
      "dart:collection#LinkedList._insertBefore(updateFirst)",
    ],
    [{ isLowered: true }, "dart:core#EnumByName.byName(#this)"],
    [{ isSynthesized: true }, "dart:core#Iterable.contains(:sync-for-iterator)", "dart:core#int.parse()"],
    [
      { isHoisted: true },
      "dart:core#Uri.parseIPv6Address(digit)",
      "dart:_internal#IndexedIterable.contains(index)",
    ],
    [{ isWildcard: true }, "dart:async#Stream.pipe(_#wc0#formal)", "dart:async#Stream.isEmpty(_#wc0#formal)"],
  ],
} as const satisfies { readonly [K in Kind]?: readonly Fact[] };
