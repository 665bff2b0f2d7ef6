package io.clserve.worker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.linux.Libc;
import io.clserve.linux.Spin;
import io.clserve.linux.UnixSocket;
import io.clserve.opencl.ClException;
import io.clserve.opencl.Platform;
import io.clserve.protocol.Command;
import io.clserve.protocol.FrameChannel;
import io.clserve.protocol.Reply;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;

/**
 * The worker's main loop. Its arguments are the descriptor of its control socket, and the parts of
 * its {@link Spin}.
 */
public final class WorkerMain {
  private static final int MAX_COMMAND_BYTES = 1 << 30;

  private WorkerMain() {}

  public static void main(String[] arguments) throws IOException {
    Thread.ofPlatform().daemon().name("lifeline").start(WorkerMain::haltWithServer);
    var socket = new UnixSocket(Integer.parseInt(arguments[0]));
    var channel =
        new FrameChannel<>(
            socket,
            Command.CODEC,
            Reply.CODEC,
            MAX_COMMAND_BYTES,
            new Spin(Long.parseLong(arguments[1]), Boolean.parseBoolean(arguments[2])));
    var descriptors = new ArrayDeque<Integer>();
    Session session = null;
    while (true) {
      if (session != null
          && !channel.spinForMessage()
          && !Libc.awaitReadable(socket.descriptor(), session.millisUntilRest())) {
        session.rest();
      }
      Command command = channel.receive(descriptors::add);
      int descriptor = requireNonNullElse(descriptors.poll(), UnixSocket.NO_DESCRIPTOR);
      Reply reply;
      try {
        if (command instanceof Command.Describe) {
          reply = new Reply.Platforms(Platform.all().stream().map(Platform::info).toList());
        } else if (command instanceof Command.Open open) {
          session = new Session(open, descriptor);
          reply = new Reply.Done();
        } else {
          reply = requireNonNull(session).answer(command, descriptor);
        }
      } catch (Refusal refusal) {
        reply = refusal.reply();
      } catch (ClException e) {
        reply = new Reply.Failed(Reply.Fault.BROKEN, String.valueOf(e.getMessage()), -1);
      } catch (IOException | RuntimeException | LinkageError e) {
        reply = new Reply.Failed(Reply.Fault.HOST, e.toString(), -1);
      }
      if (descriptor != UnixSocket.NO_DESCRIPTOR) {
        Libc.close(descriptor);
      }
      channel.send(reply, UnixSocket.NO_DESCRIPTOR);
    }
  }

  /**
   * Standard input closes when the server ends, however it ends. A driver's exit handlers could
   * wait for a kernel, so none runs.
   */
  private static void haltWithServer() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException _) {
      // The same as its end.
    }
    Libc.call("_exit", 0);
  }
}
