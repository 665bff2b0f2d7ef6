package io.clserve.server.requests;

import io.clserve.server.formats.JsonInput;
import io.clserve.server.formats.Texts;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Reads a request's {@code label}: text of the caller's own, by which a job is listed. */
public final class LabelParser {
  public static final String NAME = "label";
  private static final int MAX_CHARS = 1024;

  private @Nullable String label;

  public void read(JsonInput in) {
    label = in.isNull() ? null : in.text(NAME, MAX_CHARS, LabelParser::tooLong);
  }

  /** In a form, it is plain text. */
  public void read(MemorySegment text) {
    label = Texts.decode(text);
    if (label.length() > MAX_CHARS) {
      throw tooLong();
    }
  }

  public @Nullable String label() {
    return label;
  }

  private static Problem tooLong() {
    return new Problem(Code.TOO_LARGE, "'label' is longer than " + MAX_CHARS + " characters.")
        .with("field", NAME);
  }
}
