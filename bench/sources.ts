/** The Dart that the generated program is made of: models, parsing, a service and a report, as apps have them. */

export const SHARED = `import 'dart:async';

sealed class Result<T> {
  const Result();
}

final class Ok<T> extends Result<T> {
  const Ok(this.value);
  final T value;
}

final class Failure<T> extends Result<T> {
  const Failure(this.reason);
  final String reason;
}

abstract class Entity {
  const Entity(this.id);
  final int id;
  Map<String, Object?> toJson();
}

mixin Audited {
  final List<String> trail = [];
  void note(String event) => trail.add(event);
}

class Repository<T extends Entity> {
  final Map<int, T> _rows = {};
  Iterable<T> get all => _rows.values;
  Future<void> save(T row) async => _rows[row.id] = row;
  Future<T?> find(int id) async => _rows[id];
}
`;

const FIELDS = [
  ["String", "title", "'item $index'"],
  ["int", "quantity", "index * 3 + seed"],
  ["double", "price", "index * 1.25"],
  ["bool", "archived", "index.isOdd"],
  ["String", "owner", "['ann', 'bo', 'cy'][index % 3]"],
  ["int", "revision", "seed + index"],
] as const;

export function feature(id: number, parent: number | undefined): string {
  const fields = FIELDS.map(([type, name, sample]) => ({ type, name: `${name}${id % 7}`, sample }));
  const [title, quantity, price, archived, owner] = fields.map(({ name }) => name);
  const each = (line: (field: (typeof fields)[number]) => string): string => fields.map(line).join("\n");
  return `import 'dart:convert';

import 'package:shared/shared.dart';
${parent === undefined ? "" : `import 'feature_${parent}.dart';`}

/// Where a record is in its life.
enum Stage${id} {
  draft('Draft', ${id % 5}),
  review('In review', ${(id % 5) + 1}),
  published('Published', ${(id % 5) + 2});

  const Stage${id}(this.label, this.weight);

  /// The text that people see.
  final String label;

  /// How much the stage counts in a score.
  final int weight;
}

/// One stored record.
///
/// Records are immutable: use [copyWith] to change one.
class Record${id} extends Entity {
  const Record${id}(
    super.id, {
${each(({ name }) => `    required this.${name},`)}
    this.stage = Stage${id}.draft,
  });

  /// Reads a record from decoded JSON.
  factory Record${id}.fromJson(Map<String, Object?> json) {
    return Record${id}(
      json['id']! as int,
${each(({ name, type }) => `      ${name}: json['${name}']! as ${type},`)}
      stage: Stage${id}.values.byName(json['stage']! as String),
    );
  }

${each(({ name, type }) => `  /// The record's ${name}.\n  final ${type} ${name};\n`)}
  /// Where the record is in its life.
  final Stage${id} stage;

  /// The price of all units.
  double get total => ${quantity} * ${price};

  /// A copy with the given fields replaced.
  Record${id} copyWith({
${each(({ name, type }) => `    ${type}? ${name},`)}
    Stage${id}? stage,
  }) {
    return Record${id}(
      id,
${each(({ name }) => `      ${name}: ${name} ?? this.${name},`)}
      stage: stage ?? this.stage,
    );
  }

  @override
  Map<String, Object?> toJson() {
    return {
      'id': id,
${each(({ name }) => `      '${name}': ${name},`)}
      'stage': stage.name,
    };
  }
}

/// Checks a record before it is stored.
Result<Record${id}> validate${id}(Record${id} record) {
  if (record.${title}.trim().isEmpty) {
    return const Failure('A record of kind ${id} needs a title');
  }
  if (record.${quantity} > ${1000 + id}) {
    return Failure('Too many: \${record.${quantity}}');
  }
  return Ok(record);
}

/// Stores records and moves them through their stages.
class Service${id} with Audited {
  Service${id}(this._repository);

  final Repository<Record${id}> _repository;

  /// Stores the record that [text] describes, and tells whether it was valid.
  Future<bool> import(String text) async {
    final json = jsonDecode(text) as Map<String, Object?>;
    switch (validate${id}(Record${id}.fromJson(json))) {
      case Ok(:final value):
        await _repository.save(value);
        note('imported \${value.id}');
        return true;
      case Failure(:final reason):
        note('rejected: $reason');
        return false;
    }
  }

  /// Moves a record to its next stage.
  Future<void> advance(int id) async {
    final record = await _repository.find(id);
    if (record == null || record.${archived}) {
      return;
    }
    final next = switch (record.stage) {
      Stage${id}.draft => Stage${id}.review,
      Stage${id}.review || Stage${id}.published => Stage${id}.published,
    };
    await _repository.save(record.copyWith(stage: next));
  }

  /// The weighted total of each owner.
  Map<String, double> totals() {
    final sums = <String, double>{};
    for (final record in _repository.all) {
      final weighted = record.total * record.stage.weight;
      sums.update(
        record.${owner},
        (sum) => sum + weighted,
        ifAbsent: () => weighted,
      );
    }
    return sums;
  }
}

/// A record for demonstrations.
Record${id} sample${id}(int index, int seed) {
  return Record${id}(
    index,
${each(({ name, sample }) => `    ${name}: ${sample},`)}
  );
}

/// Imports some records and reports their totals.
Future<String> runFeature${id}(int seed) async {
  final service = Service${id}(Repository());
  for (var index = 0; index < ${3 + (id % 4)}; index++) {
    await service.import(jsonEncode(sample${id}(index, seed)));
    await service.advance(index);
  }
  final buffer = StringBuffer('feature ${id}: ');
  for (final MapEntry(:key, :value) in service.totals().entries) {
    buffer.write('$key \${value.toStringAsFixed(2)}; ');
  }
  buffer.write(${parent === undefined ? "service.trail.length" : `sample${parent}(1, seed).total`});
  return buffer.toString();
}
`;
}

export const FEATURE_LINES = feature(0, undefined).split("\n").length - 1;
