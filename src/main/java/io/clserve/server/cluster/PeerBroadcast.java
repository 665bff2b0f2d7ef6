package io.clserve.server.cluster;

import io.clserve.server.formats.JsonOutput;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.springframework.stereotype.Component;

/** Asks all peers at once. One that cannot be reached counts as having nothing. */
@Component
record PeerBroadcast(Peers peers, PeerClient client) {

  /** The bodies of the answers that are a success. */
  List<byte[]> all(Tenant tenant, String method, String path) throws InterruptedException {
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      return threads.invokeAll(tasks(peer -> ask(peer, Call.of(tenant, method, path)))).stream()
          .filter(answer -> answer.state() == Future.State.SUCCESS)
          .flatMap(answer -> answer.resultNow().stream())
          .toList();
    }
  }

  /** The JSON that each of these peers answers to a GET, for those that do. */
  <T> Map<Peer, T> ask(Collection<Peer> asked, Tenant tenant, String path, Class<T> type)
      throws InterruptedException {
    var answers = new ConcurrentHashMap<Peer, T>();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      threads.invokeAll(
          asked.stream()
              .map(
                  peer ->
                      Executors.callable(
                          () ->
                              ask(peer, Call.of(tenant, "GET", path))
                                  .ifPresent(
                                      body ->
                                          answers.put(
                                              peer, JsonOutput.MAPPER.readValue(body, type)))))
              .toList());
    }
    return answers;
  }

  /** The body from the first peer that says it has one. Only that peer sends it. */
  Optional<byte[]> any(Tenant tenant, String path) throws InterruptedException {
    List<Callable<Peer>> tasks =
        tasks(peer -> ask(peer, Call.of(tenant, "HEAD", path)).map(_ -> peer).orElseThrow());
    if (tasks.isEmpty()) {
      return Optional.empty();
    }
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      return ask(threads.invokeAny(tasks), Call.of(tenant, "GET", path));
    } catch (ExecutionException _) {
      return Optional.empty();
    }
  }

  private <T> List<Callable<T>> tasks(Function<Peer, T> task) {
    return peers.others().stream().<Callable<T>>map(peer -> () -> task.apply(peer)).toList();
  }

  private Optional<byte[]> ask(Peer peer, Call call) {
    try (Exchange exchange = client.send(peer, call)) {
      byte[] body = exchange.readAll();
      return exchange.status() < 300 ? Optional.of(body) : Optional.empty();
    } catch (Problem _) {
      return Optional.empty();
    }
  }
}
