package io.clserve.server.formats;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The ways to write a dtype: NumPy's names, aliases and codes, and OpenCL C's names. */
final class DTypeNames {
  private static final Pattern PREFIX =
      Pattern.compile("^(?:(?:np|numpy|torch|ml_dtypes)\\.|[<=|])");
  private static final Pattern COMPLEX = Pattern.compile("complex\\d*|c8|c16|csingle|cdouble|[FD]");
  private static final Map<String, DType> KNOWN = known();

  /** These have 64 bits in NumPy and 32 in OpenCL C. */
  private static final Map<String, DType> AMBIGUOUS =
      Map.of("float", DType.FLOAT64, "int", DType.INT64, "uint", DType.UINT64);

  private DTypeNames() {}

  /**
   * @param counted whether the number of values is known, so that a wrong width cannot pass unseen
   */
  static DType parse(String given, boolean counted) {
    String name = PREFIX.matcher(given).replaceFirst("");
    DType numPys = AMBIGUOUS.get(name);
    if (numPys != null && !counted) {
      throw refusal(
          "The dtype '%1$s' is %1$s32 in OpenCL C, but %1$s64 in NumPy, so it cannot say what bytes hold. Write the one that you mean."
              .formatted(name));
    }
    return numPys != null ? numPys : find(name).orElseThrow(() -> unknown(given, name));
  }

  /** By a name or by a code such as {@code f4}. */
  static Optional<DType> find(String name) {
    return Optional.ofNullable(KNOWN.get(name));
  }

  /** NumPy's code for it, without a byte order. It has none for bfloat16. */
  static String code(DType dtype) {
    return (dtype == DType.BOOL ? "b" : dtype.isFloat() ? "f" : dtype.isSignedInteger() ? "i" : "u")
        + dtype.bytes();
  }

  private static Problem unknown(String given, String name) {
    String advice;
    if (name.startsWith(">") && KNOWN.containsKey(name.substring(1))) {
      advice = "It is big-endian. Send little-endian bytes, or an npy file, which may be either.";
    } else if (COMPLEX.matcher(name).matches()) {
      advice = "Send complex numbers as pairs of float32 or float64, or as an npy file.";
    } else {
      List<String> all = Arrays.stream(DType.values()).map(DType::toString).toList();
      // A type of another width is not what was meant.
      List<String> asWide = all.stream().filter(each -> digits(each).equals(digits(name))).toList();
      advice =
          Names.closest(name, asWide).map("Did you mean '%s'? "::formatted).orElse("")
              + "The choices are: "
              + Names.list(all)
              + ".";
    }
    return refusal("Unknown dtype %s. %s".formatted(Problem.quote(given), advice));
  }

  private static String digits(String name) {
    return name.replaceAll("\\D", "");
  }

  private static Problem refusal(String detail) {
    return Problem.request("dtype", detail);
  }

  private static Map<String, DType> known() {
    var known = new HashMap<String, DType>();
    for (DType dtype : DType.values()) {
      Stream.concat(Stream.of(dtype.toString(), dtype.clName()), aliases(dtype).stream())
          .forEach(name -> known.put(name, dtype));
      if (dtype != DType.BFLOAT16) {
        known.put(code(dtype), dtype);
      }
    }
    return Map.copyOf(known);
  }

  private static List<String> aliases(DType dtype) {
    return switch (dtype) {
      case INT8 -> List.of("b", "byte");
      case UINT8 -> List.of("B", "ubyte");
      case INT16 -> List.of("h");
      case UINT16 -> List.of("H");
      case INT32 -> List.of("i", "intc");
      case UINT32 -> List.of("I", "uintc");
      case INT64 -> List.of("l", "q", "int_", "intp", "longlong");
      case UINT64 -> List.of("L", "Q", "uintp", "ulonglong");
      case FLOAT16 -> List.of("e");
      case BFLOAT16 -> List.of("bf16");
      case FLOAT32 -> List.of("f", "single");
      case FLOAT64 -> List.of("d", "float_");
      case BOOL -> List.of("?", "bool_");
    };
  }
}
