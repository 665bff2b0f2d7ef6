package io.clserve.worker;

import io.clserve.shared.confinement.Policy;
import io.clserve.shared.linux.Libc;
import io.clserve.shared.linux.MemoryFile;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.model.Ids;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.FrameChannel;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Status;
import java.io.IOException;

/**
 * Does what every launcher and worker does at its start, short of loading a driver. The JVM records
 * this in the workers' ahead-of-time cache: see {@code scripts/make-aot-caches}.
 */
public final class Training {
  private Training() {}

  public static void main(String[] arguments) throws IOException {
    var _ = Policy.missingProtections(Integer.MAX_VALUE);
    String name = "clserve-" + Ids.randomHex(16);
    try (UnixSocket listener = UnixSocket.listen(name);
        var server =
            new FrameChannel<>(
                UnixSocket.connect(name), Reply.CODEC, Command.CODEC, 1 << 20, Spin.NONE);
        var worker =
            new FrameChannel<>(
                listener.acceptFrom(ProcessHandle.current().pid(), -1).orElseThrow(),
                Command.CODEC,
                Reply.CODEC,
                1 << 20,
                Spin.NONE);
        MemoryFile status = MemoryFile.allocate(Status.BYTES)) {
      server.send(Command.SelfTest.COMPILE, status.descriptor());
      var _ = worker.receive(Libc::close);
      worker.send(new Reply.Done(), UnixSocket.NO_DESCRIPTOR);
    }
  }
}
