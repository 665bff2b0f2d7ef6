import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.DispatcherServletAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * The floor of HTTP: it takes a small call and returns its last input. Tomcat, Spring MVC and their
 * settings, virtual threads among them, come from clserve's jar.
 */
@RestController
@ImportAutoConfiguration({
  TomcatServletWebServerAutoConfiguration.class,
  DispatcherServletAutoConfiguration.class,
  WebMvcAutoConfiguration.class
})
public final class Echo {
  private static final int INPUT_BYTES = 4096;

  @PostMapping("/v1/executions")
  void echo(HttpServletRequest request, HttpServletResponse response) throws IOException {
    var body = new byte[request.getContentLength()];
    request.getInputStream().readNBytes(body, 0, body.length);
    response.setContentLength(INPUT_BYTES);
    response.getOutputStream().write(body, body.length - INPUT_BYTES, INPUT_BYTES);
  }

  public static void main(String[] arguments) {
    SpringApplication.run(Echo.class, arguments);
  }
}
