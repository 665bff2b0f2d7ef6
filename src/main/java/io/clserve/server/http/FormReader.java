package io.clserve.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.server.requests.Body;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.List;
import org.apache.tomcat.util.http.fileupload.FileItemHeaders;
import org.apache.tomcat.util.http.fileupload.FileUpload;
import org.apache.tomcat.util.http.fileupload.MultipartStream;
import org.apache.tomcat.util.http.fileupload.impl.SizeException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpHeaders;

/**
 * Receives a multipart form. It drives Tomcat's parser itself, because Tomcat's iterator takes a
 * damaged boundary for the form's end, and skips a part that has no name.
 */
final class FormReader {
  private static final int BUFFER_BYTES = 16 << 10;
  private static final int MAX_PART_HEADER_BYTES = 8192;
  private static final int OTHER_PARTS = 64;

  private FormReader() {}

  /** Appends the content of each part to the buffer. */
  static List<Body.Part> read(HttpServletRequest request, BodyBuffer into, Limits limits)
      throws IOException, InterruptedException {
    var upload = new FileUpload();
    byte[] boundary = upload.getBoundary(request.getContentType());
    if (boundary == null) {
      throw new IOException("its Content-Type names no boundary");
    }
    var form = new MultipartStream(request.getInputStream(), boundary, BUFFER_BYTES, null);
    form.setHeaderEncoding(UTF_8.name());
    form.setPartHeaderSizeMax(MAX_PART_HEADER_BYTES);
    if (!form.skipPreamble()) {
      throw new IOException("it has no part that starts with the boundary of its Content-Type");
    }
    var parts = new ArrayList<Body.Part>();
    int most = limits.buffers() + limits.headers() + OTHER_PARTS;
    do {
      if (parts.size() == most) {
        throw Problem.tooLarge("The form", most, "parts", "buffers");
      }
      FileItemHeaders headers = upload.getParsedHeaders(readHeaders(form));
      String name = upload.getFieldName(headers);
      if (name == null) {
        throw new IOException(
            "part %d has no 'Content-Disposition: form-data' with a name"
                .formatted(parts.size() + 1));
      }
      long offset = into.size();
      into.append(Channels.newChannel(form.newInputStream())::read);
      String disposition = headers.getHeader(HttpHeaders.CONTENT_DISPOSITION);
      parts.add(
          new Body.Part(
              name, upload.getFileName(headers), disposition, offset, into.size() - offset));
    } while (hasNextPart(form));
    return parts;
  }

  private static boolean hasNextPart(MultipartStream form) throws IOException {
    try {
      return form.readBoundary();
    } catch (MultipartStream.MalformedStreamException _) {
      throw new IOException("a boundary is followed by neither a part nor the closing '--'");
    }
  }

  private static String readHeaders(MultipartStream form) throws IOException {
    try {
      return form.readHeaders();
    } catch (IOException e) {
      if (NestedExceptionUtils.getMostSpecificCause(e) instanceof SizeException) {
        throw new Problem(
            Code.TOO_LARGE,
            "The headers of a form's part are over the limit of %d bytes. Use shorter names."
                .formatted(MAX_PART_HEADER_BYTES));
      }
      throw e;
    }
  }
}
