package io.clserve.formats;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.clserve.model.DType;
import io.clserve.model.Problem;
import io.clserve.model.Shape;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** NumPy's {@code .npy} format, versions 1 to 3. */
public final class Npy {
  private static final byte[] MAGIC = "\u0093NUMPY".getBytes(ISO_8859_1);
  private static final int MAX_HEADER_BYTES = 1 << 20;
  private static final Pattern DESCR = Pattern.compile("([<>|=]?)([a-zA-Z])(\\d{1,9})");
  private static final JsonMapper LITERAL =
      JsonMapper.builder()
          .enable(
              JsonReadFeature.ALLOW_SINGLE_QUOTES,
              JsonReadFeature.ALLOW_TRAILING_COMMA,
              JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER)
          .build();

  private final String name;

  private Npy(String name) {
    this.name = name;
  }

  public static boolean is(MemorySegment file) {
    return Uploads.startsWith(file, MAGIC);
  }

  public static Content read(String name, MemorySegment file) {
    return new Npy(name).read(file);
  }

  private Content read(MemorySegment file) {
    int version = is(file) && file.byteSize() >= 12 ? file.get(JAVA_BYTE, 6) : 0;
    if (version < 1 || version > 3) {
      throw malformed("it does not start as a file of version 1 to 3 does");
    }
    long start = version == 1 ? 10 : 12;
    long length = Scalars.read(file.asSlice(8), version == 1 ? DType.UINT16 : DType.UINT32, 0);
    if (length > Math.min(MAX_HEADER_BYTES, file.byteSize() - start)) {
      throw malformed("its header of " + length + " bytes is cut short or too long");
    }
    JsonNode header = literal(Texts.decode(file.asSlice(start, length)));
    if (!header.path("fortran_order").isBoolean()) {
      throw malformed("its header has no fortran_order");
    }
    Shape shape = shape(header.path("shape"));
    boolean columnMajor = header.path("fortran_order").booleanValue() && shape.rank() > 1;
    MemorySegment data = file.asSlice(start + length);
    JsonNode descr = header.path("descr");
    long itemBytes = itemBytes(descr, false);
    if (itemBytes == 0
        || data.byteSize() % itemBytes != 0
        || data.byteSize() / itemBytes != shape.count()) {
      throw malformed(
          "its shape %s has %d items of %d bytes, but its data has %d bytes"
              .formatted(shape, shape.count(), itemBytes, data.byteSize()));
    }
    Matcher type = DESCR.matcher(descr.isString() ? descr.stringValue() : "");
    if (!type.matches() || type.group(2).equals("V")) {
      if (columnMajor) {
        throw Problem.argument(
            name, "is a structured array in Fortran order. Save numpy.ascontiguousarray of it.");
      }
      return new Content.Raw(data, itemBytes);
    }
    boolean complex = type.group(2).equals("c");
    DType dtype = dtype(complex ? "f" + itemBytes / 2 : type.group(2) + itemBytes, descr);
    return new Content.Typed(
        data,
        dtype,
        complex ? shape.append(2) : shape,
        type.group(1).equals(">"),
        columnMajor ? shape.rank() : 0);
  }

  /** The header is a Python literal, which differs from JSON in its brackets and constants. */
  private JsonNode literal(String header) {
    try {
      return LITERAL.readTree(
          header
              .replace('(', '[')
              .replace(')', ']')
              .replace("True", "true")
              .replace("False", "false")
              .replaceAll("(?<=\\d)L(?=[,\\]])", ""));
    } catch (JacksonException _) {
      throw malformed("its header cannot be read");
    }
  }

  private Shape shape(JsonNode axes) {
    if (!axes.isArray()
        || !axes.valueStream()
            .allMatch(
                axis ->
                    axis.isIntegralNumber() && axis.canConvertToLong() && axis.longValue() >= 0)) {
      throw malformed("its shape is not a tuple of sizes");
    }
    return new Shape(axes.valueStream().map(JsonNode::longValue).toList());
  }

  private long itemBytes(JsonNode descr, boolean isField) {
    if (descr.isArray()) {
      return descr
          .valueStream()
          .mapToLong(
              field ->
                  Shape.of(
                          itemBytes(field.path(1), true),
                          field.size() > 2 ? shape(field.path(2)).count() : 1)
                      .count())
          .reduce(0, (sum, bytes) -> Shape.of(sum + bytes).count());
    }
    Matcher type = DESCR.matcher(descr.isString() ? descr.stringValue() : "");
    if (!type.matches() || !"biufcVS".contains(type.group(2))) {
      throw unsupported(descr);
    }
    if (isField && type.group(1).equals(">")) {
      throw Problem.argument(
          name,
          "is a structured array with big-endian fields. Save it little-endian, as the device is.");
    }
    return Long.parseLong(type.group(3));
  }

  private DType dtype(String code, JsonNode descr) {
    return Arrays.stream(DType.values())
        .filter(dtype -> dtype != DType.BFLOAT16 && code(dtype).equals(code))
        .findFirst()
        .orElseThrow(() -> unsupported(descr));
  }

  private static String code(DType dtype) {
    return (dtype == DType.BOOL ? "b" : dtype.isFloat() ? "f" : dtype.isSignedInteger() ? "i" : "u")
        + dtype.bytes();
  }

  private Problem unsupported(JsonNode descr) {
    return Problem.argument(
        name,
        "is an npy file of dtype %s, which no kernel can take. Save it as numbers of at most 64 bits."
            .formatted(Problem.quote(descr.isString() ? descr.stringValue() : descr.toString())));
  }

  private Problem malformed(String why) {
    return Problem.argument(name, "is not a valid npy file: " + why + ".");
  }

  /** Refuses what NumPy has no type for. */
  public static void requireWritable(DType dtype) {
    if (dtype == DType.BFLOAT16) {
      throw Problem.notAcceptable("An npy file cannot hold bfloat16. Ask for another format.");
    }
  }

  /** All of a file that comes before its values. */
  public static byte[] header(Layout layout) {
    String shape = layout.shape().axes().stream().map(axis -> axis + ",").collect(joining(" "));
    String literal =
        "{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }"
            .formatted(layout.dtype().bytes() == 1 ? "|" : "<", code(layout.dtype()), shape);
    byte[] text = (literal + " ".repeat(-(literal.length() + 11) & 63) + "\n").getBytes(US_ASCII);
    return ByteBuffer.allocate(10 + text.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(MAGIC)
        .putShort((short) 1)
        .putShort((short) text.length)
        .put(text)
        .array();
  }

  public static Download write(Tensor tensor) {
    byte[] header = header(tensor.layout());
    return new Download(
        header.length + tensor.valueBytes(),
        out -> {
          out.write(header);
          tensor.writeValues(out);
        });
  }
}
