package io.clserve.server.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Tool;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

class AlertsTest {
  static final JsonNode RULES =
      new YAMLMapper().readTree(new File("helm/files/alerts.yaml")).at("/groups/0/rules");

  private static final String CASES = "src/test/resources/alert-cases.yaml";

  @Test
  void alertsFireAndStayQuietAsTheirCasesSay() throws Exception {
    assertThat(Tool.run("", "promtool", "test", "rules", CASES)).contains("SUCCESS");
  }

  @Test
  void everyAlertHasAFiringCaseAndAQuietOneAndIsDocumented() throws IOException {
    List<String> alerts = RULES.findValuesAsString("alert");
    Map<Boolean, List<String>> byQuiet =
        new YAMLMapper()
            .readTree(new File(CASES)).findParents("alertname").stream()
                .collect(
                    Collectors.partitioningBy(
                        test -> test.get("exp_alerts").isEmpty(),
                        Collectors.mapping(
                            test -> test.get("alertname").asString(), Collectors.toList())));

    assertThat(alerts).isNotEmpty();
    assertThat(byQuiet.get(true)).hasSameElementsAs(alerts);
    assertThat(byQuiet.get(false)).hasSameElementsAs(alerts);
    assertThat(Files.readString(Path.of("docs/monitoring.md"))).contains(alerts);
  }
}
