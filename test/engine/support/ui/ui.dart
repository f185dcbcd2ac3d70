/// A small `dart:ui` that the real engine starts on. It draws nothing.
///
/// The engine looks up each entry point here by name, and supplies each external function.
library dart.ui;

import 'dart:async';
import 'dart:convert';
import 'dart:ffi';
import 'dart:typed_data';

class Color {
  const Color(this.value);

  final int value;
}

abstract final class DartPluginRegistrant {
  /// The engine calls the registrant by itself in the first isolate. Other isolates ask for it.
  @Native<Void Function()>(symbol: 'DartPluginRegistrant_EnsureInitialized')
  external static void ensureInitialized();
}

/// Reads a file of `flutter_assets` through the engine, or gives null if the engine finds none.
Future<Uint8List?> loadAsset(String key) {
  final answer = Completer<Uint8List?>();
  // The framework escapes a key in the same way.
  final request = ByteData.sublistView(utf8.encode(Uri(path: Uri.encodeFull(key)).path));
  _send('flutter/assets', (data) => answer.complete(data == null ? null : Uint8List.sublistView(data)), request);
  return answer.future;
}

@Native<Handle Function(Handle, Handle, Handle)>(symbol: 'PlatformConfigurationNativeApi::SendPlatformMessage')
external String? _send(String channel, void Function(ByteData?) onAnswer, ByteData message);

@Native<Void Function(Handle)>(symbol: 'DartRuntimeHooks::Logger_PrintString')
external void _log(String line);

@Native<Void Function(Handle)>(symbol: 'DartRuntimeHooks::ScheduleMicrotask')
external void _schedule(void Function() task);

@pragma('vm:entry-point')
void _runMain(Function start, Function main, List<String> args) => start(() => main(), null);

@pragma('vm:entry-point')
void Function(String) _getPrintClosure() => _log;

@pragma('vm:entry-point')
void Function(void Function()) _getScheduleMicrotaskClosure() => _schedule;

@pragma('vm:entry-point')
String Function()? _getLocaleClosure() => null;

@pragma('vm:entry-point')
void Function(Uri) _getHttpConnectionHookClosure(bool mayBeInsecure) => (_) {};

@pragma('vm:entry-point')
ByteData? _wrapUnmodifiableByteData(ByteData? data) => data;

@pragma('vm:entry-point')
void _setupHooks() {}

/// False leaves an unhandled error to the engine, which logs it with its stack trace.
@pragma('vm:entry-point')
bool _onError(Object error, StackTrace? stack) => false;

@pragma('vm:entry-point')
int? _implicitViewId;

@pragma('vm:entry-point')
bool _platformIsolatesEnabled = false;

@pragma('vm:entry-point')
bool _impellerEnabled = false;

/// Takes the place of each callback about views, input and frames. The longest has 25 arguments.
void _ignore([a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y]) {}

@pragma('vm:entry-point')
final Function _addView = _ignore,
    _removeView = _ignore,
    _sendViewFocusEvent = _ignore,
    _setEngineId = _ignore,
    _updateWindowMetrics = _ignore,
    _updateDisplays = _ignore,
    _updateLocales = _ignore,
    _updateUserSettingsData = _ignore,
    _updateInitialLifecycleState = _ignore,
    _updateSemanticsEnabled = _ignore,
    _updateAccessibilityFeatures = _ignore,
    _dispatchPlatformMessage = _ignore,
    _dispatchPointerDataPacket = _ignore,
    _dispatchSemanticsAction = _ignore,
    _beginFrame = _ignore,
    _drawFrame = _ignore,
    _reportTimings = _ignore;

/// The compiler wants an entry point. With it here, the platform file holds only `dart:` libraries.
void main() {}
