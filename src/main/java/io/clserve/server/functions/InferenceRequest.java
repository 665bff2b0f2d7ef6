package io.clserve.server.functions;

import io.clserve.shared.model.DType;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A call in the Open Inference Protocol.
 *
 * @param id the caller's name for it, which its answer repeats
 * @param binaryOutputs whether an output is wanted as bytes after the JSON, where the request says
 * @param binaryByDefault the same for the others
 */
public record InferenceRequest(
    FunctionCall call,
    @Nullable String id,
    Map<String, Boolean> binaryOutputs,
    boolean binaryByDefault) {
  /** The header with the length of a body's JSON, where tensors follow it. */
  public static final String JSON_LENGTH = "Inference-Header-Content-Length";

  public boolean wantsBinary(String output) {
    return binaryOutputs.getOrDefault(output, binaryByDefault);
  }

  /** The protocol's name for a type. */
  public static String datatype(DType dtype) {
    return dtype.name().replace("BFLOAT", "BF").replace("FLOAT", "FP");
  }
}
