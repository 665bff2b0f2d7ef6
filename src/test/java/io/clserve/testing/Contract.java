package io.clserve.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.File;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Holds every answer that a test gets against openapi.yaml. */
public final class Contract {
  public static final JsonNode API = new YAMLMapper().readTree(new File("openapi.yaml"));

  private static final String URL = "https://clserve.invalid/openapi";
  private static final SchemaRegistry SCHEMAS =
      SchemaRegistry.withDefaultDialect(
          SpecificationVersion.DRAFT_2020_12,
          registry ->
              registry.schemas(
                  Map.of(
                      URL,
                      "{\"$defs\": "
                          + API.at("/components/schemas")
                              .toString()
                              .replace("#/components/schemas/", "#/$defs/")
                          + "}")));
  private static final Map<String, Schema> BY_POINTER = new ConcurrentHashMap<>();
  private static final int MAX_CHECKED_BYTES = 1 << 20;

  private Contract() {}

  static void check(String method, String path, Answer answer) {
    if (!path.startsWith("/v1/")) {
      return;
    }
    Optional<String> route =
        API.get("paths").propertyNames().stream()
            .filter(template -> path.matches(template.replaceAll("\\{\\w+}", "[^/]+") + "(\\?.*)?"))
            .findFirst();
    JsonNode responses =
        API.path("paths")
            .path(route.orElse(""))
            .path(method.toLowerCase(Locale.ROOT))
            .path("responses");
    JsonNode response =
        answer.status() >= 400
            ? API.at("/components/responses/Problem")
            : responses.path(Integer.toString(answer.status()));
    assertThat(response.isObject())
        .as("%s %s may answer %d", method, path, answer.status())
        .isTrue();
    if (response.has("$ref")) {
      response = API.at(response.get("$ref").asString().substring(1));
    }
    if (!response.has("content")) {
      assertThat(answer.bytes()).isEmpty();
      return;
    }
    String type = answer.header("Content-Type").replaceFirst(";.*", "");
    assertThat(response.get("content").propertyNames())
        .as("the types of %s %s: %s", method, path, answer)
        .contains(type);
    if (type.endsWith("json") && answer.bytes().length < MAX_CHECKED_BYTES) {
      String schema =
          response
              .get("content")
              .get(type)
              .get("schema")
              .toString()
              .replace("#/components/schemas/", URL + "#/$defs/");
      assertThat(
              BY_POINTER
                  .computeIfAbsent(
                      schema,
                      text ->
                          SCHEMAS.getSchema(
                              SchemaLocation.of(URL + "-" + BY_POINTER.size()),
                              text,
                              InputFormat.JSON))
                  .validate(answer.json()))
          .as("%s %s: %s", method, path, answer)
          .isEmpty();
    }
  }
}
