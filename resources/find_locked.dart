// Prints the index of the first argument that names a file which another process has locked, or -1. Node cannot ask that.
import 'dart:io';

void main(List<String> paths) => print(paths.indexWhere(isLocked));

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
