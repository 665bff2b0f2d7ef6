package io.clserve.server.formats;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Member;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Scalars;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Writes structs that are given as JSON objects, as the compiler lays them out. */
final class StructWriter {
  private final String name;
  private final JsonParser parser;
  private final MemorySegment target;
  private final IdentityHashMap<ElementType, Fields> fields = new IdentityHashMap<>();

  /** One struct type's members: their indexes by name, and which others each shares bytes with. */
  private static final class Fields {
    final Map<String, Integer> indexes = new LinkedHashMap<>();
    final List<BitSet> overlapping = new ArrayList<>();

    /** The last choice of members that was found whole. */
    @Nullable BitSet whole;

    Fields(ElementType struct) {
      List<Member> members = struct.members();
      for (int index = 0; index < members.size(); index++) {
        indexes.put(members.get(index).name(), index);
        var others = new BitSet();
        for (int other = 0; other < members.size(); other++) {
          others.set(other, other != index && members.get(index).overlaps(members.get(other)));
        }
        overlapping.add(others);
      }
    }
  }

  private StructWriter(String name, JsonParser parser, MemorySegment target) {
    this.name = name;
    this.parser = parser;
    this.target = target;
  }

  /** Padding becomes zeros. */
  static void write(String name, Content.Structs structs, ElementType type, MemorySegment target) {
    target.fill((byte) 0);
    JsonInput.readAgain(
        structs.start(),
        parser -> new StructWriter(name, parser, target).array(type, structs.shape().axes(), 0));
  }

  /** Returns the offset after it. */
  private long array(ElementType type, List<Long> axes, long offset) {
    if (axes.isEmpty()) {
      element(type, offset);
      return offset + type.bytes();
    }
    long count = axes.getFirst();
    List<Long> inner = axes.subList(1, axes.size());
    if (parser.currentToken() != JsonToken.START_ARRAY) {
      throw misfit("an array of " + count);
    }
    for (long index = 0; index < count; index++) {
      if (parser.nextToken() == JsonToken.END_ARRAY) {
        throw refusal(
            "has an array of %d%s, where %d are expected.".formatted(index, place(), count));
      }
      offset = array(type, inner, offset);
    }
    if (parser.nextToken() != JsonToken.END_ARRAY) {
      throw refusal("has one item too many%s, in an array of %d.".formatted(place(), count));
    }
    return offset;
  }

  private void element(ElementType type, long offset) {
    DType dtype = type.dtype();
    if (dtype == null) {
      struct(type, offset);
    } else if (type.width() > 1) {
      array(ElementType.of(dtype, 1), List.of((long) type.width()), offset);
    } else {
      scalar(dtype, offset);
    }
  }

  private void scalar(DType dtype, long offset) {
    JsonToken token = parser.currentToken();
    String text =
        token.isBoolean()
            ? JsonValues.digitOf(token)
            : token.isNumeric() ? parser.getString() : quotedNumber();
    try {
      Scalars.write(target.asSlice(offset), dtype, 0, NumberText.parse(text, dtype));
    } catch (Scalars.DoesNotFit e) {
      throw Conversion.cannotHold(name, e.getMessage() + place(), dtype, "");
    }
  }

  private String quotedNumber() {
    if (parser.currentToken() != JsonToken.VALUE_STRING) {
      throw misfit("a number");
    }
    var collector =
        new TextCollector(
            length -> {
              if (length > JsonValues.MAX_NUMBER_CHARS) {
                throw misfit("a number");
              }
            },
            _ -> {});
    parser.readString(collector);
    String text = collector.toString().strip();
    if (!JsonValues.NUMBER.matcher(text).matches()) {
      throw refusal("has %s%s, which is no number.".formatted(Problem.quote(text), place()));
    }
    return text;
  }

  private void struct(ElementType type, long offset) {
    if (parser.currentToken() != JsonToken.START_OBJECT) {
      throw misfit("an object with the members of " + type.name());
    }
    Fields known = fields.computeIfAbsent(type, Fields::new);
    var given = new BitSet();
    for (String field = parser.nextName(); field != null; field = parser.nextName()) {
      Integer index = known.indexes.get(field);
      if (index == null) {
        throw refusal(
            "has the field %s%s, which is no member of %s. %s"
                .formatted(Problem.quote(field), place(), type.name(), suggest(field, known)));
      }
      given.set(index);
      Member member = type.members().get(index);
      parser.nextToken();
      array(member.type(), member.shape(), offset + member.offset());
    }
    if (!given.equals(known.whole)) {
      requireWhole(type, known, given);
      known.whole = given;
    }
  }

  /** A lone object may also be a value in long form with a misspelt field. */
  private String suggest(String field, Fields known) {
    Set<String> members = known.indexes.keySet();
    return Names.closest(field, JsonValues.FIELDS)
            .filter(
                close ->
                    !close.equals(field)
                        && Names.closest(field, members).isEmpty()
                        && parser.streamReadContext().getNestingDepth() == 1)
            .map(close -> "Did you mean '%s'? ".formatted(close))
            .orElse("")
        + Names.suggest(field, members);
  }

  /** Each member is given or is padding, or it shares its place with one that is given. */
  private void requireWhole(ElementType type, Fields known, BitSet given) {
    for (int index = 0; index < type.members().size(); index++) {
      Member member = type.members().get(index);
      BitSet others = known.overlapping.get(index);
      boolean isCovered = others.intersects(given);
      if (given.get(index) && isCovered) {
        Member other =
            type.members().get(others.stream().filter(given::get).findFirst().orElseThrow());
        throw refusal(
            "gives both '%s' and '%s'%s, which share their bytes in a union. Give one."
                .formatted(member.name(), other.name(), place()));
      }
      if (!given.get(index) && !isCovered && !member.isPadding() && member.count() > 0) {
        throw refusal(
            "lacks the member '%s'%s. %s"
                .formatted(member.name(), place(), StructCheck.describe(type)));
      }
    }
  }

  private Problem misfit(String expected) {
    JsonToken token = parser.currentToken();
    String got =
        switch (token) {
          case START_OBJECT -> "an object";
          case START_ARRAY -> "an array";
          case VALUE_STRING -> "a string";
          default -> parser.getString();
        };
    return refusal("has %s%s, where %s is expected.".formatted(got, place(), expected));
  }

  /** As a JSON pointer into the value, such as {@code /3/position/x}. */
  private String place() {
    String pointer = parser.streamReadContext().pathAsPointer().toString();
    return pointer.isEmpty() ? "" : " at " + Problem.quote(pointer);
  }

  private Problem refusal(String complaint) {
    return Problem.argument(name, complaint);
  }
}
