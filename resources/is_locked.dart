// Prints whether another process holds a lock on one of the files that the arguments name. Node cannot ask that.
import 'dart:io';

void main(List<String> paths) => print(paths.any(isLocked));

bool isLocked(String path) {
  final file = File(path).openSync();
  try {
    file.lockSync(FileLock.shared);
    return false;
  } on FileSystemException {
    return true;
  } finally {
    file.closeSync();
  }
}
