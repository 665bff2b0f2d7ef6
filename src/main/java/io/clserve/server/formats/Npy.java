package io.clserve.server.formats;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Member;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Scalars;
import io.clserve.shared.model.Shape;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** NumPy's {@code .npy} format, versions 1 to 3. */
public final class Npy {
  private static final byte[] MAGIC = "\u0093NUMPY".getBytes(ISO_8859_1);
  private static final byte[] ZIP = {'P', 'K', 3, 4};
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

  /** Refuses an npz file, or any other zip archive. */
  static void requireNoArchive(String name, MemorySegment file) {
    if (Uploads.startsWith(file, ZIP)) {
      throw new Problem(
              Code.UNSUPPORTED_FORMAT,
              "The file for %s is a zip archive, as an npz from numpy.savez is, and not one array. Save each array with numpy.save, and send each npy file on its own."
                  .formatted(Problem.quote(name)))
          .with("argument", name);
    }
  }

  public static Content read(String name, MemorySegment file) {
    requireNoArchive(name, file);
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
    ElementType item = type(descr, false);
    long itemBytes = item.bytes();
    if (itemBytes == 0
        || data.byteSize() % itemBytes != 0
        || data.byteSize() / itemBytes != shape.count()) {
      throw malformed(
          "its shape %s has %d items of %d bytes, but its data has %d bytes"
              .formatted(shape, shape.count(), itemBytes, data.byteSize()));
    }
    DType dtype = item.dtype();
    if (dtype != null) {
      boolean complex = item.width() == 2;
      return new Content.Typed(
          new Binary.Plain(data),
          dtype,
          complex ? shape.append(2) : shape,
          descr.stringValue().startsWith(">"),
          columnMajor ? shape.rank() : 0,
          complex);
    }
    if (descr.isString() && !descr.stringValue().contains("V")) {
      throw unsupported(descr);
    }
    if (columnMajor) {
      throw Problem.argument(
          name,
          "is %s in Fortran order. Save numpy.ascontiguousarray of it."
              .formatted(descr.isArray() ? "a structured array" : "an array of untyped items"));
    }
    return new Content.Raw(new Binary.Plain(data), new Items(item, shape));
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

  /** A complex type is a vector of two. What is no number of a kernel's is opaque. */
  private ElementType type(JsonNode descr, boolean isField) {
    if (descr.isArray()) {
      return fields(descr);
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
    long bytes = Long.parseLong(type.group(3));
    int width = type.group(2).equals("c") ? 2 : 1;
    return DTypeNames.find(width == 2 ? "f" + bytes / 2 : type.group(2) + bytes)
        .map(dtype -> ElementType.of(dtype, width))
        .orElseGet(() -> ElementType.opaque(type.group(2) + bytes, bytes));
  }

  /** Each is a name or a title and a name, a type, and perhaps a shape. Padding has no name. */
  private ElementType fields(JsonNode descr) {
    var members = new ArrayList<Member>();
    long offset = 0;
    for (JsonNode field : descr) {
      JsonNode label = field.path(0).isArray() ? field.path(0).path(1) : field.path(0);
      ElementType type = type(field.path(1), true);
      Shape shape = field.size() > 2 ? shape(field.path(2)) : Shape.SCALAR;
      long bytes = Shape.of(type.bytes(), shape.count()).count();
      if (bytes > 0 && label.isString() && !label.stringValue().isEmpty()) {
        members.add(new Member(label.stringValue(), type, offset, shape.axes()));
      }
      offset = Shape.of(offset + bytes).count();
    }
    return ElementType.struct("structured array", offset, members);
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
            .formatted(
                layout.dtype().bytes() == 1 ? "|" : "<", DTypeNames.code(layout.dtype()), shape);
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
