/// A small `dart:ui`, enough for the real front end to accept `--target=flutter`.
library dart.ui;

import 'dart:ffi';

class Color {
  const Color(this.value);

  final int value;

  /// Release and profile builds delete this.
  @override
  String toString() => 'Color(0x${value.toRadixString(16)})';
}

abstract final class DartPluginRegistrant {
  /// Finds and calls the generated registrant by name through the VM's C API, as the engine does.
  /// Unlike the engine, which carries on in silence, it ends the program when there is none.
  static void ensureInitialized() {
    final vm = DynamicLibrary.executable();
    final lookUpLibrary = vm.lookupFunction<Handle Function(Handle), Object Function(Object)>(
      'Dart_LookupLibrary',
    );
    final getField = vm.lookupFunction<_Find, _FindInDart>('Dart_GetField');
    final getClass = vm.lookupFunction<_Find, _FindInDart>('Dart_GetClass');
    final invoke = vm
        .lookupFunction<
          Handle Function(Handle, Handle, Int, Pointer<Void>),
          Object? Function(Object, Object, int, Pointer<Void>)
        >('Dart_Invoke');

    final hook = lookUpLibrary('package:flutter/src/dart_plugin_registrant.dart');
    final registrant = lookUpLibrary(getField(hook, 'dartPluginRegistrantLibrary'));
    invoke(getClass(registrant, '_PluginRegistrant'), 'register', 0, nullptr);
  }
}

typedef _Find = Handle Function(Handle, Handle);
typedef _FindInDart = Object Function(Object, Object);

/// The compiler wants an entry point. With it here, the platform file holds only `dart:` libraries.
void main() {}
