package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Arrays;
import java.util.Locale;

/** A scalar type. Java holds an unsigned or a 16-bit float value as the integer with its bits. */
public enum DType {
  INT8("I8", Storage.BYTE),
  UINT8("U8", Storage.BYTE),
  BOOL("BOOL", Storage.BYTE),
  INT16("I16", Storage.SHORT),
  UINT16("U16", Storage.SHORT),
  FLOAT16("F16", Storage.SHORT),
  BFLOAT16("BF16", Storage.SHORT),
  INT32("I32", Storage.INT),
  UINT32("U32", Storage.INT),
  INT64("I64", Storage.LONG),
  UINT64("U64", Storage.LONG),
  FLOAT32("F32", Storage.FLOAT),
  FLOAT64("F64", Storage.DOUBLE);

  final String safetensorsName;
  final Storage storage;

  DType(String safetensorsName, Storage storage) {
    this.safetensorsName = safetensorsName;
    this.storage = storage;
  }

  static DType ofSafetensors(String name) {
    return Arrays.stream(values())
        .filter(dtype -> dtype.safetensorsName.equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("Unknown dtype " + name));
  }

  /** Returns the size of one value. */
  public int bytes() {
    return storage.bytes;
  }

  /** Returns the API's name, which is NumPy's. */
  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
