package io.clserve.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Range, the If-* headers and Accept, as RFC 9110 has them. */
class ConditionalRequestsTest {
  private final Client client = Server.shared().client();
  private final String id =
      client.post("/v1/buffers", "{'dtype': 'int32', 'data': [1, 2, 3, 4]}").id();
  private final String data = "/v1/buffers/" + id + "/data";

  @AfterEach
  void delete() {
    client.with("If-Match", "*").delete("/v1/buffers/" + id).expect(204);
  }

  private static int[] ints(Answer answer, int status) {
    return Samples.ints(answer.expect(status).bytes());
  }

  private String etag() {
    return client.get(data).header("ETag");
  }

  @Test
  void aRangesUnitHasNoCaseAndAnUnknownOneIsIgnored() {
    assertThat(ints(client.with("Range", "Bytes=8-").get(data), 206)).containsExactly(3, 4);
    assertThat(ints(client.with("Range", "items=0-1").get(data), 200)).containsExactly(1, 2, 3, 4);
    client.with("Range", "BYTES=16-").get(data).problem(416, "range-not-satisfiable");
  }

  @Test
  void aResumedDownloadNeverMixesTwoStates() {
    Client rest = client.with("Range", "bytes=8-");
    String first = etag();
    assertThat(ints(rest.with("If-Range", first).get(data), 206)).containsExactly(3, 4);

    client.run(Kernels.ADD, "'global': 4, 'args': [{'buffer': '" + id + "'}, 10]").ok();

    assertThat(ints(rest.with("If-Range", first).get(data), 200)).containsExactly(11, 12, 13, 14);
    rest.with("If-Match", first).get(data).problem(412, "precondition-failed", "If-Match");
    rest.with("If-Match", first + ", " + etag()).get(data).expect(206);
    rest.with("If-Range", "W/" + etag()).get(data).expect(200);
    rest.with("If-Range", "Sun, 06 Nov 1994 08:49:37 GMT").get(data).expect(200);
  }

  @Test
  void aChangeHappensOnlyToTheVersionThatItNames() {
    Client stale = client.with("If-Match", etag());
    String second = stale.put(data, Samples.ints(5)).expect(204).header("ETag");

    stale.put(data, Samples.ints(6)).problem(412, "precondition-failed", second);
    stale.delete("/v1/buffers/" + id).problem(412, "precondition-failed");
    client
        .with("If-None-Match", "*")
        .put(data, Samples.ints(7))
        .problem(412, "precondition-failed");

    assertThat(ints(client.with("If-Match", second).get(data), 200)).containsExactly(5, 2, 3, 4);
    client.with("If-None-Match", second).get(data).expect(304);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "*/*, application/octet-stream;q=0 | application/x-npy",
        "application/*;q=0.5, application/octet-stream;q=0.1, application/x-npy;q=0 |"
            + " application/json",
        "*/*;q=0, application/json;q=0.001 | application/json",
        "application/x-npy, */* | application/x-npy"
      })
  void theNarrowestRangeGivesATypeItsQuality(String accept, String type) {
    assertThat(client.accept(accept).get(data).expect(200).header("Content-Type")).isEqualTo(type);
  }

  @Test
  void aTypeOfQualityZeroIsNeverSent() {
    Client noJson = client.accept("application/json;q=0, */*");

    assertThat(noJson.run(Kernels.ADD, "'global': 1, 'args': [[1], 2]").header("Content-Type"))
        .isEqualTo(Samples.SAFETENSORS);
    noJson.get("/v1/buffers").problem(406, "unsupported-format");
    client.accept("*/*, application/*;q=0").get(data).problem(406, "unsupported-format");
  }
}
