package io.clserve.server.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.server.settings.Settings;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.model.Ids;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.FrameChannel;
import io.clserve.shared.protocol.Reply;
import io.clserve.testing.Server;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/** The test plays the worker's end of the socket, and a sleeping program is its process. */
class WorkerProcessTest {
  @TempDir Path scratch;

  @Test
  void anExceptionInTheReaderThreadEndsTheWorker() throws Exception {
    Process process = new ProcessBuilder("setsid", "sleep", "600").start();
    String name = "clserve-test-" + Ids.randomHex(16);
    try (var listener = UnixSocket.listen(name);
        var workersEnd =
            new FrameChannel<>(
                UnixSocket.connect(name), Command.CODEC, Reply.CODEC, 1024, Spin.NONE)) {
      await().until(() -> process.info().command().orElse("").endsWith("sleep"));
      Settings settings =
          new Binder(new MapConfigurationPropertySource()).bindOrCreate("clserve", Settings.class);
      var worker =
          new WorkerProcess(
              process,
              listener.acceptFrom(ProcessHandle.current().pid(), 10_000).orElseThrow(),
              new OutputTail(process),
              scratch,
              settings.workers(),
              Spin.NONE);
      var run = new Command.Run(List.of(), List.of(), 1, null, true);
      var pending =
          new PendingCommand(
              run,
              Bounds.of(Duration.ofMinutes(1), 0),
              List.of(new CountDownLatch(1)),
              _ -> {
                throw new IllegalStateException("Planted by the test");
              });

      worker.sendAtOnce(pending, Command.CODEC.encode(run));
      workersEnd.send(
          new Reply.Ran(0, 0, 0, List.of(), 1, "", false, List.of(), Reply.Flow.ONE_LAUNCH),
          UnixSocket.NO_DESCRIPTOR);

      assertThat(worker.ended()).succeedsWithin(Server.PATIENCE).isEqualTo(ExitReason.FAULT);
      assertThat(process.isAlive()).isFalse();
      assertThat(scratch).doesNotExist();
    } finally {
      process.destroyForcibly();
    }
  }
}
