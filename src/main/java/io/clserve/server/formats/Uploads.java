package io.clserve.server.formats;

import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import java.util.Locale;
import org.springframework.stereotype.Component;

/** Tells what an uploaded file is. */
@Component
public final class Uploads {
  private final Limits limits;
  private final ImageDecoder pictures;

  Uploads(Limits limits, ImageDecoder pictures) {
    this.limits = limits;
    this.pictures = pictures;
  }

  /**
   * The argument value that a file stands for. Bytes and JSON go by the file's name, all else by
   * its content.
   */
  public ArgumentValue read(String argument, String fileName, MemorySegment file) {
    String lower = fileName.toLowerCase(Locale.ROOT);
    if (lower.endsWith(".bin") || lower.endsWith(".raw")) {
      return ArgumentValue.of(new Content.Raw(file));
    }
    if (lower.endsWith(".json")) {
      return json(argument, file);
    }
    if (Npy.is(file)) {
      return ArgumentValue.of(Npy.read(argument, file));
    }
    if (ImageDecoder.is(file)) {
      return ArgumentValue.of(pictures.describe(argument, file));
    }
    Npy.requireNoArchive(argument, file);
    throw new Problem(
            Code.UNSUPPORTED_FORMAT,
            "The file %s for argument %s is not npy, PNG or JPEG by its content. Name a file *.bin or *.raw to send untyped bytes, or *.json for JSON; convert any other format, such as CSV or WebP, to one of these. A safetensors file goes as a whole request, or to /v1/buffers."
                .formatted(Problem.quote(fileName), Problem.quote(argument)))
        .with("argument", argument);
  }

  public ArgumentValue json(String argument, MemorySegment text) {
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
