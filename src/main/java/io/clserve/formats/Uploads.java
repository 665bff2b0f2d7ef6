package io.clserve.formats;

import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import java.lang.foreign.MemorySegment;
import java.util.Locale;
import java.util.regex.Pattern;
import org.springframework.stereotype.Component;

/** Tells what an uploaded file is. */
@Component
public final class Uploads {
  private static final Pattern TABLE =
      Pattern.compile("(?s)(?=.*\\d[,;\\s]+[-+]?\\d)[\\p{Print}\\p{L}\\s]+");

  private final Limits limits;
  private final Pictures pictures;

  Uploads(Settings settings, Pictures pictures) {
    this.limits = settings.limits();
    this.pictures = pictures;
  }

  /**
   * The argument value that a file stands for. Bytes and JSON go by the file's name, all else by
   * its content.
   */
  public Value read(String argument, String fileName, MemorySegment file) {
    String lower = fileName.toLowerCase(Locale.ROOT);
    if (lower.endsWith(".bin") || lower.endsWith(".raw")) {
      return Value.of(new Content.Raw(file, 0));
    }
    if (lower.endsWith(".json")) {
      return json(argument, file);
    }
    if (Npy.is(file)) {
      return Value.of(Npy.read(argument, file));
    }
    if (Pictures.is(file)) {
      return Value.of(pictures.describe(argument, file));
    }
    throw new Problem(
            Code.UNSUPPORTED_FORMAT,
            "The file %s for argument %s is not npy, PNG or JPEG by its content. Name a file *.bin or *.raw to send untyped bytes, or *.json for JSON; convert text such as CSV to one of these."
                .formatted(Problem.quote(fileName), Problem.quote(argument)))
        .with("argument", argument);
  }

  /**
   * Whether bytes of no stated type are a picture or numbers as text, which nobody means as raw
   * data.
   */
  public static boolean looksEncoded(MemorySegment body) {
    return Pictures.isBeyondChance(body)
        || JsonInput.looksLikeValue(body)
        || TABLE.matcher(JsonInput.opening(body)).matches();
  }

  public Value json(String argument, MemorySegment text) {
    return JsonInput.read(limitedJson(text), "arg." + argument, JsonInput::value);
  }

  public MemorySegment limitedJson(MemorySegment text) {
    if (text.byteSize() > limits.jsonSize().toBytes()) {
      throw Problem.tooLarge("The JSON", limits.jsonSize().toBytes(), "bytes", "json-size");
    }
    return text;
  }

  static boolean startsWith(MemorySegment file, byte[] magic) {
    return file.byteSize() >= magic.length
        && file.asSlice(0, magic.length).mismatch(MemorySegment.ofArray(magic)) < 0;
  }
}
