package io.clserve.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Contract;
import io.clserve.testing.Form;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A request as /docs fills it in. Swagger UI makes up a value for each body, form field, object and
 * required parameter that has no example, so each of those must have one.
 *
 * @param type of its body, or empty
 */
record Prefilled(String method, String route, String type) {
  /** Those that need neither an id nor a file, in the order of openapi.yaml. */
  static List<Prefilled> all() {
    var all = new ArrayList<Prefilled>();
    for (var route : Contract.API.get("paths").properties()) {
      for (String method : route.getValue().propertyNames()) {
        if (!route.getKey().contains("{id}") && !method.equals("parameters")) {
          JsonNode content = new Prefilled(method, route.getKey(), "").content();
          (content.isMissingNode() ? Stream.of("") : content.propertyNames().stream())
              .filter(type -> !resolved(content.path(type).path("schema")).has("format"))
              .forEach(type -> all.add(new Prefilled(method, route.getKey(), type)));
        }
      }
    }
    return all;
  }

  private static JsonNode resolved(JsonNode node) {
    return node.has("$ref") ? Contract.API.at(node.get("$ref").asString().substring(1)) : node;
  }

  private JsonNode content() {
    return resolved(Contract.API.get("paths").get(route).get(method).path("requestBody"))
        .path("content");
  }

  private JsonNode example(String place, JsonNode node) {
    JsonNode example = node.has("example") ? node.get("example") : resolved(node).at("/examples/0");
    assertThat(example.isMissingNode()).as("%s has no example for %s", this, place).isFalse();
    return example;
  }

  private String path() {
    JsonNode item = Contract.API.get("paths").get(route);
    String path = route;
    var query = new ArrayList<String>();
    for (JsonNode list : List.of(item.path("parameters"), item.get(method).path("parameters"))) {
      for (JsonNode parameter : list.valueStream().map(Prefilled::resolved).toList()) {
        String name = parameter.get("name").asString();
        if (parameter.path("required").asBoolean(false)) {
          path = path.replace("{" + name + "}", example(name, parameter).asString());
        } else if (resolved(parameter.get("schema")).has("properties")) {
          example(name, parameter)
              .forEachEntry((key, value) -> query.add(key + "=" + value.asString()));
        }
      }
    }
    return query.isEmpty() ? path : path + "?" + String.join("&", query);
  }

  private byte[] body() {
    JsonNode media = content().path(type);
    if (type.equals("multipart/form-data")) {
      var form = new Form();
      media
          .at("/schema/properties")
          .forEachEntry((name, field) -> form.field(name, example(name, field).asString()));
      return form.bytes();
    }
    JsonNode example = example("its body", media.has("example") ? media : media.get("schema"));
    return (example.isString() ? example.asString() : example.toString()).getBytes(UTF_8);
  }

  Answer sendWith(Client client) {
    String verb = method.toUpperCase(Locale.ROOT);
    return type.isEmpty()
        ? client.send(verb, path(), BodyPublishers.noBody())
        : client
            .with("Content-Type", type.equals("multipart/form-data") ? Form.TYPE : type)
            .send(verb, path(), BodyPublishers.ofByteArray(body()));
  }
}
