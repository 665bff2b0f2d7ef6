package io.clserve.server.requests;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.JsonInput;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * Collects the fields of one kind of request. {@link RequestParser} feeds it from JSON, a form or a
 * safetensors file.
 */
public interface FieldParser {
  /** The fields that it takes. In a form, each may be a part. */
  List<String> names();

  /** Reads one field's JSON value. */
  void read(String field, JsonInput in);

  /** Takes a value that came beside the JSON, as a tensor or a part. */
  void addFile(String name, ArgumentValue value);

  /** Whether a request must bring JSON, even where all its data comes beside that. */
  default boolean needsFields() {
    return true;
  }

  /** Reads the JSON object of a request. */
  default void readAll(String what, JsonInput in) {
    in.fields(what, names(), field -> read(field, in));
  }

  /** Takes a part that is plain text rather than JSON, and says whether it is one. */
  default boolean readText(String part, MemorySegment text) {
    return false;
  }

  /** Whether a part goes to {@link #addFile} under its whole name, as arg.NAME does under NAME. */
  default boolean isFile(String part) {
    return false;
  }
}
