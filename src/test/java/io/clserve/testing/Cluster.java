package io.clserve.testing;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Real replicas that know each other from a list, with the tenants alice and bob. */
public final class Cluster implements AutoCloseable {
  public static final String KEY = "key-of-alice";
  public static final String OTHER_KEY = "key-of-bob";

  private final List<Integer> ports;
  private final List<String> settings;
  private final Server[] servers;

  public Cluster(int size, String... settings) throws IOException {
    var free = new LinkedHashSet<Integer>();
    while (free.size() < size) {
      free.add(Server.freePort());
    }
    this.ports = List.copyOf(free);
    this.settings = List.of(settings);
    this.servers = new Server[size];
    IntStream.range(0, size).parallel().forEach(this::start);
  }

  /** Starts a replica anew at its address, with these settings over the cluster's. */
  public void start(int index, String... own) {
    if (servers[index] != null) {
      servers[index].close();
    }
    List<String> base =
        List.of(
            "server.port=" + ports.get(index),
            "clserve.auth.keys.alice=" + KEY,
            "clserve.auth.keys.bob=" + OTHER_KEY,
            "clserve.cluster.secret=known-to-replicas",
            "clserve.cluster.self=http://127.0.0.1:" + ports.get(index),
            "clserve.cluster.peers="
                + ports.stream().map(port -> "http://127.0.0.1:" + port).collect(joining(",")));
    servers[index] =
        Server.start(
            Stream.of(base, settings, List.of(own)).flatMap(List::stream).toArray(String[]::new));
  }

  public List<Integer> ports() {
    return ports;
  }

  public Server server(int index) {
    return servers[index];
  }

  /** Alice, at one replica. */
  public Client client(int index) {
    return servers[index].client().key(KEY);
  }

  @Override
  public void close() {
    Arrays.stream(servers).filter(Objects::nonNull).forEach(Server::close);
  }
}
