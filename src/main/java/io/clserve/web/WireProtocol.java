package io.clserve.web;

import io.clserve.linux.Spin;
import io.clserve.settings.Settings;
import jakarta.servlet.ServletConnection;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.apache.coyote.Processor;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.coyote.http11.Http11Processor;
import org.apache.tomcat.util.net.AbstractEndpoint.Handler.SocketState;
import org.apache.tomcat.util.net.NioEndpoint;
import org.apache.tomcat.util.net.SocketWrapperBase;
import org.springframework.boot.tomcat.TomcatWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/** Tomcat's HTTP/1.1, where the connection of a request without TLS is a {@link Wire}. */
public final class WireProtocol extends Http11NioProtocol {
  /** Takes a small call in one read. */
  private static final int SOCKET_BUFFER_BYTES = 16 << 10;

  private final Semaphore spinner = new Semaphore(1);
  private Spin spin = Spin.NONE;

  @Component
  static final class Setup implements WebServerFactoryCustomizer<TomcatWebServerFactory> {
    private final Spin spin;

    Setup(Settings settings) {
      spin = settings.workers().serverSpin();
    }

    @Override
    public void customize(TomcatWebServerFactory factory) {
      factory.setProtocol(WireProtocol.class.getName());
      factory.addProtocolHandlerCustomizers(handler -> ((WireProtocol) handler).spin = spin);
    }
  }

  public WireProtocol() {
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
          state = super.service(socket);
        } while (state == SocketState.OPEN && spinForRequest(socket));
        return state;
      }

      @Override
      protected ServletConnection getServletConnection() {
        return !isSSLEnabled() && getSocketWrapper() instanceof NioEndpoint.NioSocketWrapper socket
            ? new Wire(socket, getRequest())
            : super.getServletConnection();
      }
    };
  }

  /**
   * A client's next call often comes sooner than two threads wake. One connection at a time looks
   * for it.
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
