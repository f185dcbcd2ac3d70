class Serializable {
  const Serializable();
}

/// Marks a class that the transform writes a `toJson` for.
const serializable = Serializable();
