package io.clserve.deployment;

import io.clserve.testing.Client;
import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;
import tools.jackson.databind.JsonNode;

/**
 * A real control plane on loopback: etcd, the API server, the controllers and the scheduler. Its
 * nodes exist only as objects, so no container starts.
 */
final class Kubernetes implements AutoCloseable {
  private final Path folder;
  private final Deque<Process> processes = new ConcurrentLinkedDeque<>();
  private int podCount;

  Kubernetes(Path folder) {
    this.folder = folder;
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  void start() throws Exception {
    String etcd = "http://127.0.0.1:" + Server.freePort();
    launch(
        "etcd --unsafe-no-fsync --data-dir=etcd --listen-client-urls=%s --advertise-client-urls=%s --listen-peer-urls=http://127.0.0.1:%d"
            .formatted(etcd, etcd, Server.freePort()));
    int port = Server.freePort();
    writeCredentials(port);
    launch(
        """
        kube-apiserver --etcd-servers=%s --secure-port=%d --bind-address=127.0.0.1
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=.
        --token-auth-file=tokens --authorization-mode=RBAC --service-cluster-ip-range=192.0.2.0/24
        --service-account-key-file=signing.pem --service-account-signing-key-file=signing.pem
        --service-account-issuer=clserve-test --disable-admission-plugins=TaintNodesByCondition
        """
            .formatted(etcd, port));
    Polling.eventually(() -> kubectl("get --raw /readyz"));
    String client = " --kubeconfig=config --secure-port=0 --leader-elect=false";
    launch("kube-scheduler" + client);
    // Not the nodes' controller, which would evict every pod from nodes that never report.
    launch(
        "kube-controller-manager"
            + " --controllers=deployment,replicaset,statefulset,serviceaccount,garbagecollector,endpointslice,disruption"
            + client);
  }

  private void writeCredentials(int port) throws Exception {
    String token = UUID.randomUUID().toString();
    Files.writeString(folder.resolve("tokens"), token + ",admin,admin,system:masters\n");
    Files.writeString(
        folder.resolve("signing.pem"),
        "-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----\n"
            .formatted(
                Base64.getMimeEncoder()
                    .encodeToString(
                        KeyPairGenerator.getInstance("RSA")
                            .generateKeyPair()
                            .getPrivate()
                            .getEncoded())));
    Files.writeString(
        config(),
        """
        apiVersion: v1
        kind: Config
        clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", certificate-authority: apiserver.crt}}]
        users: [{name: test, user: {token: %s}}]
        contexts: [{name: test, context: {cluster: test, user: test}}]
        current-context: test
        """
            .formatted(port, token));
    Files.setPosixFilePermissions(config(), PosixFilePermissions.fromString("rw-------"));
  }

  private void launch(String command) throws IOException {
    String[] words = command.strip().split("\\s+", -1);
    processes.push(
        new ProcessBuilder(words)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(new File("target", words[0] + ".log"))
            .start());
  }

  private Path config() {
    return folder.resolve("config");
  }

  /** A shell command whose kubectl and helm can only reach this cluster. */
  String[] shell(String command) {
    return new String[] {"env", "KUBECONFIG=" + config(), "HOME=" + folder, "bash", "-ec", command};
  }

  String kubectl(String arguments) throws Exception {
    return Tool.run("", shell("kubectl " + arguments));
  }

  /** Runs helm with these values, which are YAML. */
  String helm(String arguments, String values) throws Exception {
    return Tool.run(values, shell("helm " + arguments + " -f -"));
  }

  JsonNode get(String namespace, String what) throws Exception {
    return Client.JSON.readTree(kubectl("-n %s get %s -o json".formatted(namespace, what)));
  }

  List<JsonNode> pods(String namespace) throws Exception {
    return get(namespace, "pods").get("items").valueStream().toList();
  }

  void create(String yaml) throws Exception {
    Tool.run(yaml, shell("kubectl create -f -"));
  }

  /** Makes a namespace that admits only pods of the restricted level. */
  void addNamespace(String name) throws Exception {
    create(
        """
        apiVersion: v1
        kind: Namespace
        metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}
        """
            .formatted(name));
    Polling.eventually(() -> get(name, "serviceaccount default"));
  }

  /** A node with GPUs is tainted with their resource's name, as cloud providers do. */
  void addNode(String name, String resource, int gpus) throws Exception {
    create(
        """
        apiVersion: v1
        kind: Node
        metadata: {name: %s, labels: {kubernetes.io/hostname: %s}}
        spec: {taints: [%s]}
        status: {capacity: {cpu: 64, memory: 512Gi, pods: 110, %s: %d}}
        """
            .formatted(
                name,
                name,
                gpus == 0 ? "" : "{key: %s, effect: NoSchedule}".formatted(resource),
                resource,
                gpus));
  }

  /** Does what kubelets would: reports scheduled pods as running, and confirms deletions. */
  void reportPods(String namespace, boolean ready) throws Exception {
    for (JsonNode pod : pods(namespace)) {
      String name = "-n %s pod %s".formatted(namespace, pod.at("/metadata/name").asString());
      if (pod.get("metadata").has("deletionTimestamp")) {
        kubectl("delete --force --ignore-not-found " + name);
      } else if (pod.get("spec").has("nodeName") && !pod.get("status").has("podIP")) {
        kubectl(
            """
            patch %s --subresource=status -p '{"status": {"phase": "Running", "podIP": "198.51.100.%d",
              "conditions": [{"type": "Ready", "status": "%s"}]}}'
            """
                .formatted(name, ++podCount, ready ? "True" : "False"));
      }
    }
  }

  @Override
  public void close() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }
}
