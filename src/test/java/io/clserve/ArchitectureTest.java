package io.clserve;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.clserve");

  /** What each process runs, top first. A package may import only those after it. */
  private static final List<String> SERVER =
      names(
          "server",
          "web",
          "operations",
          "cluster",
          "http",
          "sensors",
          "access",
          "jobs",
          "contexts",
          "functions",
          "sweeps",
          "search",
          "checking",
          "executions",
          "requests",
          "plans",
          "buffers",
          "programs",
          "devices",
          "pool",
          "process",
          "formats",
          "memory",
          "settings");

  private static final List<String> WORKER =
      List.of("io.clserve.worker", "io.clserve.worker.source", "io.clserve.worker.opencl");
  private static final List<String> SHARED =
      names("shared", "confinement", "protocol", "expressions", "linux", "model");
  private static final List<String> ALL =
      Stream.of(SERVER, WORKER, SHARED).flatMap(List::stream).toList();

  private static List<String> names(String group, String... packages) {
    return Stream.of(packages).map(name -> "io.clserve." + group + "." + name).toList();
  }

  @Test
  void everyPackageHasItsLayer() {
    assertThat(
            CLASSES.stream()
                .map(JavaClass::getPackageName)
                .distinct()
                .filter(name -> !name.equals("io.clserve")))
        .containsExactlyInAnyOrderElementsOf(ALL);
  }

  @Test
  void importsRunDownward() {
    for (int layer = 1; layer < ALL.size(); layer++) {
      forbid(ALL.get(layer), ALL.subList(0, layer).toArray(String[]::new));
    }
    forbid("io.clserve.server..", "io.clserve.worker..");
  }

  private static void forbid(String importer, String... imported) {
    noClasses()
        .that()
        .resideInAPackage(importer)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(imported)
        .check(CLASSES);
  }

  @Test
  void onlyTheTopOfTheServerKnowsServlets() {
    SERVER
        .subList(SERVER.indexOf("io.clserve.server.jobs"), SERVER.size())
        .forEach(layer -> forbid(layer, "jakarta.servlet.."));
  }

  @Test
  void onlyOpenclUsesJocl() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.clserve.worker.opencl")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.jocl..")
        .check(CLASSES);
  }

  @Test
  void workersLoadNoSpring() {
    for (String group : List.of("io.clserve.worker..", "io.clserve.shared..")) {
      forbid(group, "org.springframework..", "tools.jackson..", "org.slf4j..");
    }
  }
}
