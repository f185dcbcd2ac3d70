/// The transform puts each callback through this. Null stays null, since that is what disables a button.
void Function()? tracked(String id, void Function()? callback) {
  if (callback == null) return null;
  return () {
    print('analytics: $id');
    callback();
  };
}
