import 'dart:async';

int _ticks = 0;

/// 1, but no compiler can know.
final int one = DateTime.now().year > 1970 ? 1 : 2;

void show(Object? value) {
  tick();
  // The text of a closure or a stack trace differs between the VM and compiled code.
  print(value is Function || value is StackTrace ? 'opaque' : '$value'.replaceAll(RegExp('Closure.*|\n.*'), ''));
}

/// Ends a loop that an edit made endless.
bool tick() => ++_ticks < 300 ? true : throw StateError('endless');

/// Runs the units from the one that `arguments` names, and marks where each starts.
Future<void> runUnits(List<String> arguments, List<FutureOr<void> Function()> units) async {
  for (var index = int.parse(arguments.single); index < units.length; index++) {
    print('@@ $index');
    _ticks = 0;
    final done = Completer<void>();
    void end([Object? error]) {
      if (done.isCompleted) return;
      if (error != null) print('$error'.contains('error: ') ? '@@ refused $error' : 'threw');
      done.complete();
    }

    runZonedGuarded(() => Future.sync(units[index]).then((_) => end()), (error, _) => end(error));
    // The units use microtasks alone, so all that one started is over when a timer fires.
    await Future<void>.delayed(Duration.zero);
    end();
  }
  print('@@ end');
}
