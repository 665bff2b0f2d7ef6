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

  /** The server's packages, top first. Each may import only those after it. */
  private static final List<String> SERVER =
      List.of(
          "web",
          "operations",
          "cluster",
          "sensors",
          "access",
          "jobs",
          "sweeps",
          "checking",
          "executions",
          "buffers",
          "programs",
          "devices",
          "pool",
          "formats",
          "settings",
          "confinement",
          "protocol",
          "linux",
          "model");

  private static final List<String> WORKER =
      List.of("worker", "opencl", "protocol", "linux", "model");

  private static String[] packages(Stream<String> names) {
    return names.map(name -> "io.clserve." + name).toArray(String[]::new);
  }

  @Test
  void everyPackageHasItsLayer() {
    assertThat(
            CLASSES.stream()
                .map(JavaClass::getPackageName)
                .distinct()
                .filter(name -> !name.equals("io.clserve")))
        .containsExactlyInAnyOrder(
            packages(Stream.concat(SERVER.stream(), WORKER.stream()).distinct()));
  }

  @Test
  void importsRunDownward() {
    for (List<String> layers : List.of(SERVER, WORKER)) {
      for (int layer = 0; layer < layers.size(); layer++) {
        List<String> allowed = layers.subList(layer, layers.size());
        noClasses()
            .that()
            .resideInAPackage("io.clserve." + layers.get(layer))
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(
                packages(
                    Stream.concat(SERVER.stream(), WORKER.stream())
                        .filter(name -> !allowed.contains(name))))
            .check(CLASSES);
      }
    }
  }

  @Test
  void onlyOpenclUsesJocl() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.clserve.opencl")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.jocl..")
        .check(CLASSES);
  }

  @Test
  void workersLoadNoSpring() {
    noClasses()
        .that()
        .resideInAnyPackage(packages(Stream.concat(WORKER.stream(), Stream.of("confinement"))))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.springframework..", "tools.jackson..", "org.slf4j..")
        .check(CLASSES);
  }
}
