package io.clserve.server.functions;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;

/** Functions that add a number to each value of their input, so that a result tells the version. */
final class Adders {
  private Adders() {}

  static String json(int addend, String more) {
    return Client.function(
        Kernels.ADD,
        "'global': 'N', 'args': {'n': %d}".formatted(addend),
        "'inputs': {'v': {'shape': ['N']}}" + more);
  }

  static Answer publish(Client client, String name, int addend, String more) {
    return client.put(
        "/v1/functions/" + name, "application/json", json(addend, more).getBytes(UTF_8));
  }

  static int publish(Client client, String name, int addend) {
    return publish(client, name, addend, "").expect(201).json().get("version").asInt();
  }

  static Answer call(Client client, String name) {
    return client.call(name, "'args': {'v': [0]}");
  }

  static int addend(Client client, String name) {
    return (int) call(client, name).numbers("v")[0];
  }

  /** The samples of a metric whose name and labels start like this, added up. */
  static double metric(Client client, String start) {
    return client
        .get("/actuator/prometheus")
        .text()
        .lines()
        .filter(line -> line.startsWith(start))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .sum();
  }
}
