import 'dart:isolate';

import '../test.dart';

/// Sends a port and the names of the tests, or why there are none. Then runs each test whose number it is sent.
void internalBootstrapVmTest(Function Function() getMain, SendPort runner) async {
  try {
    await getMain()();
  } catch (error) {
    return runner.send('$error');
  }
  final requests = ReceivePort();
  runner.send([requests.sendPort, ...declared.map((test) => test.$1)]);
  await for (final number in requests) {
    try {
      await declared[number].$2();
      runner.send(null);
    } catch (error) {
      runner.send('$error');
    }
  }
}
