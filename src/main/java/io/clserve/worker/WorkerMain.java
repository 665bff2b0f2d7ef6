package io.clserve.worker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.linux.Libc;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.FrameChannel;
import io.clserve.shared.protocol.Reply;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.Platform;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;

/**
 * The worker's main loop. Its arguments are the descriptor of its control socket, the two parts of
 * its {@link Spin}, its driver's library or nothing, and the stack size of the driver's threads or
 * 0.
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
            new CommandDecoder(),
            Reply.CODEC,
            MAX_COMMAND_BYTES,
            new Spin(Long.parseLong(arguments[1]), Boolean.parseBoolean(arguments[2])));
    long stackBytes = Long.parseLong(arguments[4]);
    if (stackBytes > 0) {
      DriverSetup.setStackBytes(stackBytes);
    }
    String loadError = arguments[3].isEmpty() ? null : DriverSetup.load(arguments[3]);
    var descriptors = new ArrayDeque<Integer>();
    DeviceContext deviceContext = null;
    while (true) {
      if (deviceContext != null
          && !channel.spinForMessage(descriptors::add)
          && !Libc.awaitReadable(socket.descriptor(), deviceContext.millisUntilRest())) {
        deviceContext.rest();
      }
      Command command = channel.receive(descriptors::add);
      int descriptor = requireNonNullElse(descriptors.poll(), UnixSocket.NO_DESCRIPTOR);
      Reply reply;
      try {
        if (command instanceof Command.Describe) {
          reply =
              new Reply.Platforms(Platform.all().stream().map(Platform::info).toList(), loadError);
        } else if (loadError != null) {
          reply = new Reply.Failed(Reply.Fault.HOST, "Its driver does not load: " + loadError, -1);
        } else if (command instanceof Command.Open open) {
          deviceContext = new DeviceContext(open, descriptor);
          reply = new Reply.Done();
        } else {
          reply = requireNonNull(deviceContext).answer(command, descriptor);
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
