package io.clserve.server.http;

import io.clserve.server.settings.Settings;
import io.clserve.shared.linux.AdaptiveSpin;
import io.clserve.shared.linux.Spin;
import jakarta.servlet.ServletConnection;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.apache.coyote.Processor;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.coyote.http11.Http11Processor;
import org.apache.tomcat.util.net.AbstractEndpoint.Handler.SocketState;
import org.apache.tomcat.util.net.NioChannel;
import org.apache.tomcat.util.net.NioEndpoint;
import org.apache.tomcat.util.net.SocketBufferHandler;
import org.apache.tomcat.util.net.SocketWrapperBase;
import org.springframework.boot.tomcat.TomcatWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/** Tomcat's HTTP/1.1, where the connection of a request is a {@link DirectSocket}. */
public final class DirectSocketProtocol extends Http11NioProtocol {
  /** Takes a small call in one read. */
  private static final int SOCKET_BUFFER_BYTES = 16 << 10;

  private final Semaphore spinner = new Semaphore(1);
  private AdaptiveSpin spin = new AdaptiveSpin(Spin.NONE);

  @Component
  record Setup(Settings settings) implements WebServerFactoryCustomizer<TomcatWebServerFactory> {

    @Override
    public void customize(TomcatWebServerFactory factory) {
      factory.setProtocol(DirectSocketProtocol.class.getName());
      factory.addProtocolHandlerCustomizers(
          handler ->
              ((DirectSocketProtocol) handler).spin =
                  new AdaptiveSpin(settings.workers().serverSpin()));
    }
  }

  public DirectSocketProtocol() {
    super(
        new NioEndpoint() {
          @Override
          protected NioChannel createChannel(SocketBufferHandler usual) {
            return super.createChannel(new EarlyAnswer(getSocketProperties()));
          }
        });
    getEndpoint().getSocketProperties().setAppReadBufSize(SOCKET_BUFFER_BYTES);
    getEndpoint().getSocketProperties().setAppWriteBufSize(SOCKET_BUFFER_BYTES);
  }

  @Override
  protected Processor createProcessor() {
    return new Http11Processor(this, getAdapter()) {
      @Override
      public SocketState service(SocketWrapperBase<?> socket) throws IOException {
        SocketState state;
        do {
          spin.arrived();
          state = super.service(socket);
        } while (state == SocketState.OPEN && spinForRequest(socket));
        return state;
      }

      @Override
      protected ServletConnection getServletConnection() {
        return new DirectSocket((NioEndpoint.NioSocketWrapper) getSocketWrapper(), getRequest());
      }
    };
  }

  /**
   * Polls briefly for the client's next request, which often arrives sooner than Tomcat's poller
   * could wake a thread for it. Only one connection at a time does so.
   */
  private boolean spinForRequest(SocketWrapperBase<?> socket) throws IOException {
    if (!spinner.tryAcquire()) {
      return false;
    }
    try {
      return spin.until(socket::isReadyForRead);
    } finally {
      spinner.release();
    }
  }
}
