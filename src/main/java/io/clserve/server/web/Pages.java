package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * The console and the API reference. Their HTML lies outside {@code static}, so that no path serves
 * it without the policy.
 */
@RestController
final class Pages {
  /** The pages and the files that they load. None holds anything of a tenant's. */
  static final String PATHS =
      "/|/docs|/openapi\\.yaml|/(console|examples|vendor/[\\w-]+)/[\\w-][\\w.-]*";

  /** The reference's style sheet has its icons as data URLs. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
          + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

  @GetMapping("/")
  ResponseEntity<Resource> console() {
    return page("console.html");
  }

  @GetMapping("/docs")
  ResponseEntity<Resource> reference() {
    return page("reference.html");
  }

  private static ResponseEntity<Resource> page(String name) {
    return ResponseEntity.ok()
        .contentType(new MediaType(MediaType.TEXT_HTML, UTF_8))
        .header("Content-Security-Policy", POLICY)
        .body(new ClassPathResource("pages/" + name));
  }
}
