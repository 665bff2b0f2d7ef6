package io.clserve.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.model.AccessMode;
import com.github.dockerjava.api.model.Bind;
import com.github.dockerjava.api.model.Volume;
import io.clserve.testing.Tool;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * The chart's pods, started from the image by Docker in place of a kubelet: with their arguments,
 * variables, Secrets and memory limit, on a network that is only their own loopback.
 */
class PodIT {
  @TempDir Path keys;
  private List<JsonNode> objects;
  private JsonNode spec;
  private GenericContainer<?> pod;

  private JsonNode object(String kind, String name) {
    return objects.stream()
        .filter(object -> object.path("kind").asString("").equals(kind))
        .filter(object -> object.at("/metadata/name").asString().equals(name))
        .findFirst()
        .orElseThrow();
  }

  private String secret(String name, String entry) {
    return new String(object("Secret", name).get("data").get(entry).binaryValue(), UTF_8);
  }

  private String valueOf(JsonNode variable) {
    JsonNode secret = variable.at("/valueFrom/secretKeyRef");
    if (secret.isObject()) {
      return secret(secret.get("name").asString(), secret.get("key").asString());
    }
    return variable.at("/valueFrom/fieldRef/fieldPath").asString("").equals("status.podIP")
        ? "127.0.0.1"
        : variable.get("value").asString();
  }

  private void start(String valueFile) throws Exception {
    objects =
        new YAMLMapper()
            .readerFor(JsonNode.class)
            .<JsonNode>readValues(
                Tool.run("", "helm", "template", "clserve", "helm", "-f", valueFile))
            .readAll();
    spec = object("Deployment", "clserve").at("/spec/template/spec/containers/0");
    Files.writeString(keys.resolve("default"), secret("clserve-keys", "default"));
    Files.setPosixFilePermissions(
        keys.resolve("default"), PosixFilePermissions.fromString("r--r--r--"));
    Files.setPosixFilePermissions(keys, PosixFilePermissions.fromString("rwxr-xr-x"));
    var mount = new Volume(spec.at("/volumeMounts/0/mountPath").asString());
    long gib = Long.parseLong(spec.at("/resources/limits/memory").asString().replace("Gi", ""));
    pod =
        Containers.lockedDown("none")
            .withExtraHost("clserve", "127.0.0.1")
            .withExtraHost("clserve-peers.default.svc", "127.0.0.1")
            .withCreateContainerCmdModifier(
                create ->
                    create
                        .getHostConfig()
                        .withMemory(gib << 30)
                        .withBinds(new Bind(keys.toString(), mount, AccessMode.ro)))
            .waitingFor(
                Wait.forLogMessage(".*Welcome: .*\\n", 1).withStartupTimeout(Containers.STARTUP));
    spec.get("env").forEach(each -> pod.addEnv(each.get("name").asString(), valueOf(each)));
    pod.setCommand(
        spec.get("args")
            .valueStream()
            .map(each -> each.asString().replace("$(POD_IP)", pod.getEnvMap().get("POD_IP")))
            .toArray(String[]::new));
    pod.start();
  }

  @AfterEach
  void stop() {
    if (pod != null) {
      pod.close();
    }
  }

  /** The body and status that a probe of the pod gets. */
  private String probe(String name) throws Exception {
    JsonNode get = spec.get(name).get("httpGet");
    JsonNode port =
        spec.get("ports")
            .valueStream()
            .filter(each -> each.get("name").equals(get.get("port")))
            .findFirst()
            .orElseThrow();
    String url = "127.0.0.1:" + port.get("containerPort") + get.get("path").asString();
    return pod.execInContainer("curl", "-s", "-w", " %{http_code}", url).getStdout();
  }

  private void awaitPassing(String... probes) {
    for (String name : probes) {
      Polling.eventually(() -> assertThat(probe(name)).endsWith(" 200"));
    }
  }

  private ExecResult helmTest() throws Exception {
    return pod.execInContainer(
        object("Pod", "clserve-test")
            .at("/spec/containers/0/command")
            .valueStream()
            .map(JsonNode::asString)
            .toArray(String[]::new));
  }

  @Test
  void aCpuPodPassesItsProbesAndHelmTest() throws Exception {
    start("helm/values-cpu.yaml");

    awaitPassing("startupProbe", "livenessProbe", "readinessProbe");
    ExecResult test = helmTest();

    assertThat(test.getExitCode()).as("%s", test).isZero();
    assertThat(test.getStdout()).contains("cpu-0");
    assertThat(pod.getLogs()).doesNotContain("WARN", "ERROR");
  }

  @Test
  void aGpuPodThatSeesNoGpuIsNotReadyAndSaysWhy() throws Exception {
    start("helm/values.yaml");
    String why = "No OpenCL device of type gpu";

    awaitPassing("startupProbe", "livenessProbe");
    ExecResult test = helmTest();

    assertThat(probe("readinessProbe")).contains(why, "libnvidia-opencl.so.1").endsWith(" 503");
    assertThat(pod.getLogs()).contains(why);
    assertThat(test.getExitCode()).isNotZero();
    assertThat(test.getStdout()).contains("device-unavailable", why);
  }
}
