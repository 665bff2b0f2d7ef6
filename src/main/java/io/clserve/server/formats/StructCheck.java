package io.clserve.server.formats;

import static java.util.stream.Collectors.joining;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Member;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Scalars;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a struct's members read what was sent, where the bytes pass unchanged. Records that
 * do not match are refused. Plain numbers only get a warning, since they may be meant as bits.
 */
public final class StructCheck {
  private static final int MAX_LISTED = 16;
  private static final List<String> COMPONENTS = List.of("x", "y", "z", "w");

  /** NumPy's names for fields that were given none. */
  private static final Pattern UNNAMED = Pattern.compile("f\\d+");

  /** What data has at one place of a struct. Without a dtype it is bytes, which may be anything. */
  private record Field(String description, @Nullable DType dtype, long offset) {}

  /** An integer that a member of another sign or width reads, which is right if the value fits. */
  private record Doubt(StructScalar member, DType sent) {}

  private final String name;
  private final ElementType struct;
  private final Consumer<String> mismatch;
  private final List<Doubt> doubts = new ArrayList<>();
  private boolean onlyWarns;

  private StructCheck(String name, ElementType struct, Consumer<String> mismatch) {
    this.name = name;
    this.struct = struct;
    this.mismatch = mismatch;
  }

  /** Checks data that came as items of an npy file, for an element of any type. */
  public static StructCheck ofItems(
      String name, ElementType element, Items items, Consumer<String> warnings) {
    ElementType item = items.type();
    var check =
        new StructCheck(
            name,
            element,
            complaint -> {
              throw Problem.argument(
                  name, complaint + " Give the array the same fields, or send untyped bytes.");
            });
    if (element.dtype() != null) {
      requireScalars(name, element, element.dtype(), item);
      check.compareComponents(item, warnings);
    } else if (element.bytes() > 0 && item.bytes() != element.bytes()) {
      throw Problem.argument(
          name,
          "is of type %s, which is %d bytes on the device, but the file's items are %d bytes. Give NumPy's dtype the same formats, 'offsets' and 'itemsize'; align=True does that unless the struct is packed or has vectors. %s"
              .formatted(element.name(), element.bytes(), item.bytes(), describe(element))
              .strip());
    } else if (element.isStruct() && !item.members().isEmpty()) {
      check.comparePlaces(element, item);
      check.compareSimilarNames(item, warnings);
      check.compare(offset -> fieldAt(item, offset, 0), warnings);
    }
    return check;
  }

  /** Checks plain numbers. Those of uint8 are a struct's bytes, as an output gives them. */
  public static StructCheck ofNumbers(
      String name, ElementType struct, Layout layout, Consumer<String> warnings) {
    if (layout.dtype() != DType.UINT8) {
      StructRows.check(name, struct, layout, warnings);
    }
    return ofDType(name, struct, layout.dtype(), asWarning(name, warnings), warnings);
  }

  /** Checks the dtype that an empty buffer of structs is to be returned as. */
  static void checkOutput(String name, ElementType struct, DType dtype, Consumer<String> warnings) {
    Consumer<String> mismatch =
        complaint ->
            warnings.accept(
                "Argument %s %s What the kernel writes there is not converted to %s."
                    .formatted(Problem.quote(name), complaint, dtype));
    if (!struct.members().isEmpty()) {
      ofDType(name, struct, dtype, mismatch, warnings);
    }
  }

  private static StructCheck ofDType(
      String name,
      ElementType struct,
      DType dtype,
      Consumer<String> mismatch,
      Consumer<String> warnings) {
    var check = new StructCheck(name, struct, mismatch);
    check.onlyWarns = true;
    if (dtype == DType.UINT8 || dtype == StructScalar.commonType(struct)) {
      return check;
    }
    if (struct.bytes() % dtype.bytes() != 0) {
      check.mismatch.accept(
          "is %s, but a %s of %d bytes is no whole number of those."
              .formatted(dtype, struct.name(), struct.bytes()));
    } else {
      check.compare(
          offset -> new Field(dtype.toString(), dtype, offset - offset % dtype.bytes()), warnings);
    }
    return check;
  }

  private static Consumer<String> asWarning(String name, Consumer<String> warnings) {
    return complaint ->
        warnings.accept(
            "Argument %s %s Its bytes were passed unchanged; to pass values, send the structs by their fields."
                .formatted(Problem.quote(name), complaint));
  }

  /** Fields may be a vector's components, and items without fields the bits of integers. */
  private static void requireScalars(
      String name, ElementType element, DType dtype, ElementType item) {
    if (!item.members().isEmpty()) {
      if (StructScalar.denseType(item) != dtype || item.bytes() != element.bytes()) {
        throw Problem.argument(
            name,
            "expects %s but got a structured array. Send a plain array.".formatted(element.name()));
      }
    } else if (dtype.isFloat() || dtype.bytes() != item.bytes()) {
      throw Problem.argument(
          name,
          "expects %s but got an npy file of untyped %d-byte items (V%2$d). %s"
              .formatted(
                  element.name(),
                  item.bytes(),
                  item.bytes() == 2
                      ? "NumPy saves bfloat16 so: give {\"dtype\": \"bfloat16\"} in 'args' beside"
                          + " the file, or save it as float32."
                      : "Save it as a type of NumPy's own."));
    }
  }

  /** Finds a field such as {@code y} that lies where a vector has another component. */
  private void compareComponents(ElementType item, Consumer<String> warnings) {
    List<String> components = COMPONENTS.subList(0, Math.min(struct.width(), COMPONENTS.size()));
    for (Member field : item.members()) {
      long place = components.indexOf(field.name().toLowerCase(Locale.ROOT));
      long offset = place * struct.bytes() / (struct.width() == 3 ? 4 : struct.width());
      if (place >= 0 && offset != field.offset()) {
        warnings.accept(
            "Argument %s has the field '%s' at byte %d, where a %s has it at byte %d. Fields are not reordered."
                .formatted(
                    Problem.quote(name), field.name(), field.offset(), struct.name(), offset));
        return;
      }
    }
  }

  /** A field with a member's name must be at that member's place. Other names are free. */
  private void comparePlaces(ElementType wanted, ElementType sent) {
    var fields = new TreeMap<String, List<Member>>(String.CASE_INSENSITIVE_ORDER);
    sent.members()
        .forEach(field -> fields.computeIfAbsent(field.name(), _ -> new ArrayList<>()).add(field));
    for (Member member : wanted.members()) {
      List<Member> alike = fields.getOrDefault(member.name(), List.of());
      Member field =
          alike.size() == 1
              ? alike.getFirst()
              : alike.stream()
                  .filter(each -> each.name().equals(member.name()))
                  .findFirst()
                  .orElse(null);
      boolean isAnothers =
          field != null
              && !field.name().equals(member.name())
              && wanted.members().stream().anyMatch(other -> other.name().equals(field.name()));
      if (field == null || isAnothers || member.isPadding()) {
        continue;
      }
      if (field.offset() != member.offset()) {
        mismatch.accept(
            "has the field '%s' at byte %d, where the device has it at byte %d. %s"
                .formatted(member.name(), field.offset(), member.offset(), describe(wanted)));
      }
      if (member.shape().size() > 1
          && field.count() == member.count()
          && field.shape().size() > 1
          && !field.shape().equals(member.shape())) {
        mismatch.accept(
            "has the field '%s' in the shape %s, where the kernel has %s."
                .formatted(member.name(), field.shape(), member.shape()));
      }
      DType reads = member.type().dtype();
      DType holds = field.type().dtype();
      // By offsets alone, it would pass as another member of its union.
      if (reads != null
          && holds != null
          && reads.isFloat() != holds.isFloat()
          && !reads.holdsBitsOf(holds)
          && wanted.members().stream().filter(member::overlaps).count() > 1) {
        mismatch.accept(
            "has the %s field '%s', where the kernel reads %s."
                .formatted(holds, member.name(), member.type().name()));
      }
      comparePlaces(member.type(), field.type());
    }
  }

  /** Finds a field such as {@code imag} that lies where {@code re} does, beside an {@code im}. */
  private void compareSimilarNames(ElementType item, Consumer<String> warnings) {
    List<Member> members = struct.members();
    for (int i = 0; item.members().size() == members.size() && i < members.size(); i++) {
      String field = item.members().get(i).name();
      if (!resembles(field, members.get(i))
          && members.stream().anyMatch(other -> resembles(field, other))) {
        warnings.accept(
            "Argument %s has the field %s where the kernel reads '%s'. Fields are not reordered. %s"
                .formatted(
                    Problem.quote(name),
                    Problem.quote(field),
                    members.get(i).name(),
                    describe(struct)));
        return;
      }
    }
  }

  private static boolean resembles(String field, Member member) {
    String one = field.toLowerCase(Locale.ROOT);
    String other = member.name().toLowerCase(Locale.ROOT);
    return (one.startsWith(other) || other.startsWith(one)) && !UNNAMED.matcher(one).matches();
  }

  private static @Nullable Field fieldAt(ElementType item, long offset, long start) {
    List<Member> fields = item.members();
    var key = new Member("", item, offset - start, List.of());
    int found = Collections.binarySearch(fields, key, Comparator.comparingLong(Member::offset));
    Member field = found == -1 ? null : fields.get(found >= 0 ? found : -found - 2);
    if (field == null || key.offset() >= field.end()) {
      return null;
    }
    ElementType type = field.type();
    DType dtype = type.dtype();
    long unit = dtype == null ? type.bytes() : dtype.bytes();
    long first = offset - (key.offset() - field.offset()) % unit;
    return type.members().isEmpty()
        ? new Field("the %s field %s".formatted(dtype, Problem.quote(field.name())), dtype, first)
        : fieldAt(type, offset, first);
  }

  private void compare(LongFunction<@Nullable Field> data, Consumer<String> warnings) {
    if (struct.members().isEmpty()) {
      warnings.accept(
          "Argument %s is of type %s, whose members could not be learned from the source, so its data was passed as bytes, unchecked."
              .formatted(Problem.quote(name), struct.name()));
    }
    // Of a union's members, one that matches is enough.
    var matched = new TreeMap<Long, Long>();
    var others = new ArrayList<StructScalar>();
    for (StructScalar member : StructScalar.of(struct)) {
      if (reads(member, data.apply(member.offset()))) {
        matched.merge(member.offset(), member.offset() + member.dtype().bytes(), Math::max);
      } else if (!member.isPadding()) {
        others.add(member);
      }
    }
    others.removeIf(member -> isWithin(matched, member.offset()));
    for (StructScalar member : others) {
      Field field = data.apply(member.offset());
      DType sent = field == null ? null : field.dtype;
      if (field == null || sent == null) {
        warnings.accept(
            "Argument %s has no field where %s has %s, which so reads the file's padding."
                .formatted(Problem.quote(name), struct.name(), describe(member)));
      } else if (field.offset == member.offset()
          && !sent.isFloat()
          && !member.dtype().isFloat()
          && sent.bytes() >= member.dtype().bytes()) {
        doubts.add(new Doubt(member, sent));
      } else {
        doubts.clear();
        mismatch.accept(
            "has %s at byte %d, where the kernel reads %s. %s"
                .formatted(field.description, member.offset(), describe(member), describe(struct)));
        return;
      }
    }
  }

  private static boolean isWithin(NavigableMap<Long, Long> ranges, long offset) {
    Map.Entry<Long, Long> range = ranges.floorEntry(offset);
    return range != null && offset < range.getValue();
  }

  private static boolean reads(StructScalar member, @Nullable Field field) {
    if (field == null || field.dtype == null) {
      return field != null;
    }
    DType dtype = member.dtype();
    return field.offset == member.offset()
        && (field.dtype == dtype
            || dtype.holdsBitsOf(field.dtype)
            || (field.dtype == DType.BOOL && dtype.bytes() == 1));
  }

  /** Whether the data itself must be seen. */
  boolean needsValues() {
    return !doubts.isEmpty();
  }

  void checkValues(MemorySegment structs, Consumer<String> warnings) {
    // A kept plan serves many runs, each with its own warnings.
    Consumer<String> report = onlyWarns ? asWarning(name, warnings) : mismatch;
    for (long start = 0; needsValues() && start < structs.byteSize(); start += struct.bytes()) {
      for (Doubt doubt : doubts) {
        long bits = Scalars.read(structs.asSlice(start + doubt.member.offset()), doubt.sent, 0);
        try {
          Scalars.convert(doubt.sent, bits, doubt.member.dtype());
        } catch (Scalars.DoesNotFit e) {
          report.accept(
              "has the %s value %s in struct %d, which %s cannot hold."
                  .formatted(
                      doubt.sent, e.getMessage(), start / struct.bytes(), describe(doubt.member)));
          return;
        }
      }
    }
  }

  /** For data that is on the device already. */
  public void warnOfUnseenValues(Consumer<String> warnings) {
    doubts.stream()
        .findFirst()
        .ifPresent(
            doubt ->
                warnings.accept(
                    "Argument %s has %s where the kernel reads %s, so a value that does not fit is misread."
                        .formatted(Problem.quote(name), doubt.sent, describe(doubt.member))));
  }

  private static String describe(StructScalar member) {
    return member.dtype().clName() + (member.path().isEmpty() ? "" : " '" + member.path() + "'");
  }

  /** A sentence that lists a struct's members, if they are known. */
  static String describe(ElementType struct) {
    List<Member> members = struct.members();
    return members.isEmpty()
        ? ""
        : members.stream()
            .limit(MAX_LISTED)
            .map(
                member ->
                    "%s %s%s at byte %d"
                        .formatted(
                            member.type().name(),
                            member.name(),
                            member.shape().stream()
                                .map(axis -> "[" + axis + "]")
                                .collect(joining()),
                            member.offset()))
            .collect(
                joining(
                    ", ", struct.name() + " has ", members.size() > MAX_LISTED ? ", ..." : "."));
  }
}
