package io.clserve.deployment;

import static io.clserve.deployment.Polling.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The chart against a real API server, with its controllers and scheduler. */
class ChartIT {
  private static final String KINDS =
      "deployments,statefulsets,replicasets,pods,services,secrets,pdb,hpa,ingress,networkpolicy";
  private static final String OPTIONS =
      """
      ingress: {enabled: true, className: nginx, host: clserve.example, tlsSecret: tls}
      networkPolicy: {enabled: true, monitors: [], egress: [{ports: [{port: 443}]}]}
      serviceMonitor: {enabled: true, labels: {release: prometheus}}
      alerts: {enabled: true}
      dashboard: {enabled: true}
      image: {repository: registry.example/clserve, pullSecrets: [pull]}
      runtimeClassName: nvidia
      maxUnavailable: 25%
      env: [{name: TZ, value: UTC}]
      podLabels: {team: a}
      podAnnotations: {note: b}
      nodeSelector: {kubernetes.io/hostname: nvidia}
      tolerations: [{key: dedicated, operator: Exists}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
      """;

  @TempDir static Path folder;
  private static Kubernetes cluster;

  @BeforeAll
  static void start() throws Exception {
    cluster = new Kubernetes(folder);
    cluster.start();
    cluster.addNode("plain", "nvidia.com/gpu", 0);
    cluster.addNode("nvidia", "nvidia.com/gpu", 8);
    cluster.addNode("amd", "amd.com/gpu", 1);
    cluster.addNode("intel", "gpu.intel.com/i915", 1);
    cluster.addNode("small", "nvidia.com/mig-1g.10gb", 2);
    cluster.create(
        "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler:"
            + " nvidia}");
    defineKind("ServiceMonitor", "monitoring.coreos.com", "v1");
    defineKind("PrometheusRule", "monitoring.coreos.com", "v1");
    defineKind("ScaledObject", "keda.sh", "v1alpha1");
  }

  /** Stands in for an operator's own definition, and so checks no field. */
  private static void defineKind(String kind, String group, String version) throws Exception {
    String plural = kind.toLowerCase(Locale.ROOT) + "s";
    cluster.create(
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: %s.%s}
        spec:
          group: %s
          scope: Namespaced
          names: {kind: %s, plural: %s}
          versions:
            - name: %s
              served: true
              storage: true
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        """
            .formatted(plural, group, group, kind, plural, version));
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  private static String[] validation(String namespace) {
    return cluster.shell(
        "kubectl -n %s apply --server-side --force-conflicts --dry-run=server --validate=strict -f -"
            .formatted(namespace));
  }

  /** Installs or upgrades, after strict validation of all objects, the test's pod included. */
  private static String deploy(String namespace, String flags, String values) throws Exception {
    String release = "clserve helm -n %s %s".formatted(namespace, flags);
    assertThat(Tool.run(cluster.helm("template " + release, values), validation(namespace)))
        .contains("pod/clserve-test")
        .doesNotContainIgnoringCase("warning");
    return cluster.helm("upgrade --install " + release, values);
  }

  private static String install(String namespace, String flags, String values) throws Exception {
    cluster.addNamespace(namespace);
    return deploy(namespace, flags, values);
  }

  private static void uninstall(String namespace) throws Exception {
    Tool.run("", cluster.shell("helm uninstall clserve -n " + namespace));
    eventually(
        () -> {
          cluster.reportPods(namespace, true);
          assertThat(cluster.get(namespace, KINDS).get("items")).isEmpty();
        });
  }

  /** Waits until the pods are just these, each as "image@node". */
  private static void awaitPods(String namespace, boolean ready, String... expected) {
    eventually(
        () -> {
          cluster.reportPods(namespace, ready);
          assertThat(cluster.pods(namespace))
              .allMatch(pod -> pod.get("status").has("podIP"))
              .map(
                  pod ->
                      pod.at("/spec/containers/0/image").asString()
                          + "@"
                          + pod.at("/spec/nodeName").asString())
              .containsExactly(expected);
        });
  }

  private static Map<String, String> secret(String namespace, String name) throws Exception {
    return cluster
        .get(namespace, "secret " + name)
        .get("data")
        .propertyStream()
        .collect(
            Collectors.toMap(
                Map.Entry::getKey, entry -> new String(entry.getValue().binaryValue(), UTF_8)));
  }

  @ParameterizedTest
  @CsvSource({
    "values.yaml, nvidia",
    "values-amd.yaml, amd",
    "values-intel.yaml, intel",
    "values-cpu.yaml, plain"
  })
  void installsUpgradesAndUninstalls(String file, String node) throws Exception {
    install(node, "-f helm/" + file, "image: {tag: first}");
    awaitPods(node, true, "clserve:first@" + node);
    Map<String, String> keys = secret(node, "clserve-keys");
    Map<String, String> shared = secret(node, "clserve-cluster");
    assertThat(keys.get("default")).hasSize(48);
    assertThat(shared.get("secret")).hasSize(48).isNotEqualTo(keys.get("default"));

    deploy(node, "-f helm/" + file, "image: {tag: second}");

    awaitPods(node, true, "clserve:second@" + node);
    assertThat(secret(node, "clserve-keys")).isEqualTo(keys);
    assertThat(secret(node, "clserve-cluster")).isEqualTo(shared);
    uninstall(node);
  }

  @Test
  void theValidationCatchesAnUnknownFieldAndAnUnrestrictedPod() throws Exception {
    cluster.addNamespace("control");
    String good = cluster.helm("template clserve helm", "");

    assertThat(Tool.refusal(good.replace("livenessProbe", "livenesProbe"), validation("control")))
        .contains("livenesProbe");
    assertThat(Tool.refusal(good.replace("drop: [ALL]", "drop: []"), validation("control")))
        .contains("violates PodSecurity");
  }

  @Test
  void rollsOutWhenEveryGpuIsTakenAndPlacesNoReplicaWithoutOne() throws Exception {
    String gpu = "--set gpu.resource=nvidia.com/mig-1g.10gb";
    install("full", gpu, "{replicas: 2, image: {tag: first}}");
    awaitPods("full", true, "clserve:first@small", "clserve:first@small");

    deploy("full", gpu, "{replicas: 2, image: {tag: second}}");
    awaitPods("full", true, "clserve:second@small", "clserve:second@small");
    eventually(
        () ->
            assertThat(cluster.get("full", "pdb clserve").at("/status/disruptionsAllowed").asInt())
                .isOne());

    deploy("full", gpu, "{replicas: 3, image: {tag: second}}");
    eventually(
        () ->
            assertThat(cluster.pods("full"))
                .filteredOn(pod -> !pod.get("spec").has("nodeName"))
                .singleElement()
                .asString()
                .contains("Insufficient nvidia.com/mig-1g.10gb"));
  }

  @Test
  void aReplicaThatIsNotReadyIsKnownToItsPeersAndGetsNoClients() throws Exception {
    install("unready", "", "image: {tag: first}");
    awaitPods("unready", false, "clserve:first@nvidia");

    Map.of("clserve-peers", "true", "clserve", "false")
        .forEach(
            (service, isReady) ->
                eventually(
                    () ->
                        assertThat(
                                cluster
                                    .get(
                                        "unready",
                                        "endpointslices -l kubernetes.io/service-name=" + service)
                                    .at("/items/0/endpoints/0/conditions/ready")
                                    .toString())
                            .isEqualTo(isReady)));
  }

  @Test
  void takesGivenKeysAndKeepsGeneratedOnesWhenTenantsChange() throws Exception {
    install("keys", "", "auth: {keys: {alice: '', bob: 'k#1:$&'}}");
    Map<String, String> before = secret("keys", "clserve-keys");
    assertThat(before).containsOnlyKeys("alice", "bob").containsEntry("bob", "k#1:$&");

    deploy("keys", "", "auth: {keys: {alice: '', carol: ''}}");

    Map<String, String> after = secret("keys", "clserve-keys");
    assertThat(after)
        .containsOnlyKeys("alice", "carol")
        .containsEntry("alice", before.get("alice"));
    assertThat(after.get("carol")).hasSize(48).isNotEqualTo(after.get("alice"));
  }

  @Test
  void usesExistingSecretsAndPrintsACurlThatRunsAKernel() throws Exception {
    cluster.addNamespace("notes");
    cluster.kubectl("-n notes create secret generic ours --from-literal=alice=$'one\\r\\ntwo'");
    String notes =
        deploy("notes", "", "{auth: {existingSecret: ours}, cluster: {existingSecret: theirs}}");

    assertThat(cluster.kubectl("-n notes get secrets -o name")).doesNotContain("secret/clserve");
    assertThat(cluster.get("notes", "deployment clserve").toString())
        .contains("\"secretName\":\"ours\"", "\"name\":\"theirs\"");
    try (var server = Server.start("clserve.auth.keys.alice=one")) {
      // Port forwarding needs a kubelet.
      String commands =
          notes
              .lines()
              .filter(line -> line.matches(" +(KEY=|curl ).*"))
              .collect(Collectors.joining("\n"))
              .replace("localhost:8080", server.client().base());
      assertThat(Tool.run("", cluster.shell(commands))).contains("\"data\":[2,4,6]");
    }
  }

  @Test
  void givesAllReplicasTheFunctionsAndChangesThemWithNoRestart() throws Exception {
    String files = "--set-file 'functions.saxpy\\.cl=examples/saxpy.cl'";
    install("functions", files, "functions: {saxpy: {version: 1}}");
    JsonNode before = cluster.get("functions", "deployment clserve").at("/spec/template");

    deploy("functions", files, "functions: {saxpy: {version: 2}, other: 'version: 7'}");

    assertThat(before.toString())
        .contains("--clserve.functions-dir=/etc/clserve/functions", "clserve-functions");
    assertThat(cluster.get("functions", "deployment clserve").at("/spec/template"))
        .isEqualTo(before);
    JsonNode data = cluster.get("functions", "configmap clserve-functions").get("data");
    assertThat(data.get("saxpy.cl").asString())
        .isEqualTo(Files.readString(Path.of("examples/saxpy.cl")));
    assertThat(data.get("saxpy.json").asString()).isEqualToIgnoringWhitespace("{\"version\": 2}");
    assertThat(data.get("other.yaml").asString()).isEqualTo("version: 7");

    deploy("functions", "", "functionsVolume: {persistentVolumeClaim: {claimName: shared}}");
    assertThat(cluster.get("functions", "deployment clserve").findValuesAsString("claimName"))
        .containsExactly("shared");
    uninstall("functions");
  }

  @Test
  void installsEveryOptionWithKeda() throws Exception {
    install(
        "keda", "", OPTIONS + "autoscaling: {mode: keda, prometheusUrl: 'http://prometheus:9090'}");

    awaitPods("keda", true, "registry.example/clserve:0.1.0@nvidia");
    assertThat(cluster.get("keda", "prometheusrule clserve").get("spec"))
        .isEqualTo(new YAMLMapper().readTree(new File("helm/files/alerts.yaml")));
    assertThat(
            cluster.get("keda", "configmap clserve-dashboard").at("/data/clserve.json").asString())
        .isEqualTo(Files.readString(Path.of("helm/files/dashboard.json")));
    assertThat(
            cluster
                .get("keda", "service clserve-peers")
                .at("/spec/ports")
                .findValuesAsString("name"))
        .contains(
            cluster.get("keda", "servicemonitor clserve").at("/spec/endpoints/0/port").asString());
    assertThat(cluster.get("keda", "networkpolicy clserve").at("/spec/ingress"))
        .allMatch(rule -> !rule.path("from").isEmpty());
    assertThat(
            cluster.get("keda", "scaledobject clserve").at("/spec/scaleTargetRef/kind").asString())
        .isEqualTo("Deployment");
    uninstall("keda");
  }

  @Test
  void givesEachReplicaAVolumeAndLeavesTheirNumberToTheAutoscaler() throws Exception {
    String values = OPTIONS + "autoscaling: {mode: hpa}\npersistence: {enabled: true}";
    install("hpa", "", values);
    cluster.kubectl("-n hpa scale statefulset clserve --replicas=2");

    deploy("hpa", "--set image.tag=second", values);

    assertThat(cluster.get("hpa", "statefulset clserve").at("/spec/replicas").asInt()).isEqualTo(2);
    assertThat(cluster.get("hpa", "statefulset clserve").toString())
        .contains("--clserve.cluster.rejoin-wait=10m");
    assertThat(cluster.get("hpa", "hpa clserve").at("/spec/scaleTargetRef/kind").asString())
        .isEqualTo("StatefulSet");
    eventually(
        () ->
            assertThat(cluster.get("hpa", "pods").findValuesAsString("claimName"))
                .containsExactly("data-clserve-0", "data-clserve-1"));
    uninstall("hpa");
    assertThat(cluster.get("hpa", "pvc").get("items")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          replica: 2 | replica
          memory: 16G | memory
          auth: {keys: {alice: two words}} | alice
          auth: {keys: {alice: a}, existingSecret: b} | not both
          ingress: {enabled: true} | ingress.host
          {functions: {f: a}, functionsVolume: {emptyDir: {}}} | not both
          autoscaling: {mode: keda} | autoscaling.prometheusUrl
          autoscaling: {minReplicas: 9} | autoscaling.minReplicas
          settings: {clserve: {limits: {jobs: 2}}} | is nested
          settings: {server.port: 80} | server.port
          settings: {clserve.auth.keys.alice: a} | clserve.auth.keys.alice
          """)
  void refusesValuesThatCannotWork(String values, String complaint) throws Exception {
    assertThat(Tool.refusal(values, cluster.shell("helm template clserve helm -f -")))
        .contains(complaint);
  }
}
