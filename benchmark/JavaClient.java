import io.clserve.client.Clserve;
import io.clserve.client.Execution;
import io.clserve.client.Values;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;

/**
 * Makes calls back to back from Java, checks the answers, and prints figures as JSON. Its arguments
 * are SECONDS BYTES WAY URL KEY. The way is {@code library}, or {@code bare}: the JDK's client as
 * it comes, with the same request built beforehand, and an answer that is read but not parsed.
 */
public final class JavaClient {
  private static final String ADD =
      "kernel void add(global const float* a, global const float* b, global float* c) { "
          + "size_t i = get_global_id(0); c[i] = a[i] + b[i]; }";
  private static final int SPOT_CHECKS = 256;

  private static final int MAX_WARM_UP_SECONDS = 30;
  private static final int QUIET_JIT_MILLIS = 50;

  private final float[] a;
  private final float[] b;

  private JavaClient(int length) {
    a = new float[length];
    b = new float[length];
    var random = new Random(1);
    for (int i = 0; i < length; i++) {
      a[i] = random.nextFloat();
      b[i] = random.nextFloat();
    }
  }

  public static void main(String[] arguments) throws Exception {
    var client = new JavaClient(Integer.parseInt(arguments[1]) / Float.BYTES);
    Clserve gpu = Clserve.configure().url(arguments[3]).key(arguments[4]).connect();
    Callable<FloatBuffer> call =
        arguments[2].equals("bare")
            ? client.bare(gpu, arguments[3], arguments[4])
            : () -> client.library(gpu);
    client.check(call.call(), 1);
    client.warmUp(call);
    double seconds = Double.parseDouble(arguments[0]);
    long start = System.nanoTime();
    List<Long> nanos = client.measure(call, seconds).stream().sorted().toList();
    double perSecond = nanos.size() * 1e9 / (System.nanoTime() - start);
    System.out.println(
        "{\"calls\": %s, \"per_second\": %s, \"median_us\": %s}"
            .formatted(nanos.size(), perSecond, nanos.get(nanos.size() / 2) / 1e3));
  }

  private FloatBuffer library(Clserve gpu) {
    var add = Execution.of(ADD).global(a.length).arg("a", a).arg("b", b);
    return FloatBuffer.wrap(gpu.run(add.arg("c", Values.length(a.length))).output("c").floats());
  }

  private Callable<FloatBuffer> bare(Clserve gpu, String url, String key) {
    int bytes = a.length * Float.BYTES;
    String fields =
        "{'program':'%s','global':%s,'args':{'c':{'length':%s}}}"
            .formatted(gpu.build(Execution.of(ADD)).id(), a.length, a.length);
    String tensor = "'%s':{'dtype':'F32','shape':[" + a.length + "],'data_offsets':[%s,%s]}";
    String header =
        "{'__metadata__':{'request':'%s'},%s,%s}"
            .formatted(
                fields.replace("'", "\\'"),
                tensor.formatted("a", 0, bytes),
                tensor.formatted("b", bytes, 2 * bytes))
            .replace('\'', '"');
    header += " ".repeat(-header.length() & 7);
    var body = ByteBuffer.allocate(Long.BYTES + header.length() + 2 * bytes);
    body.order(ByteOrder.LITTLE_ENDIAN).putLong(header.length());
    body.put(header.getBytes(StandardCharsets.US_ASCII)).asFloatBuffer().put(a).put(b);
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url + "/v1/executions"))
            .header("Authorization", "Bearer " + key)
            .header("Content-Type", "application/x-safetensors")
            .POST(HttpRequest.BodyPublishers.ofByteArray(body.array()))
            .build();
    HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    return () -> {
      byte[] answer = http.send(request, HttpResponse.BodyHandlers.ofByteArray()).body();
      return ByteBuffer.wrap(answer, answer.length - bytes, bytes)
          .order(ByteOrder.LITTLE_ENDIAN)
          .asFloatBuffer();
    };
  }

  /** Each round is a new JVM. It calls until its JIT compilers have been quiet for two seconds. */
  private void warmUp(Callable<FloatBuffer> call) throws Exception {
    CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
    for (int second = 0, quiet = 0; second < MAX_WARM_UP_SECONDS && quiet < 2; second++) {
      long before = jit.getTotalCompilationTime();
      measure(call, 1);
      quiet = jit.getTotalCompilationTime() - before < QUIET_JIT_MILLIS ? quiet + 1 : 0;
    }
  }

  private List<Long> measure(Callable<FloatBuffer> call, double seconds) throws Exception {
    var nanos = new ArrayList<Long>();
    for (long start = System.nanoTime();
        nanos.isEmpty() || System.nanoTime() - start < seconds * 1e9; ) {
      long sent = System.nanoTime();
      FloatBuffer sum = call.call();
      nanos.add(System.nanoTime() - sent);
      check(sum, a.length / SPOT_CHECKS + 1);
    }
    return nanos;
  }

  private void check(FloatBuffer sum, int stride) {
    for (int i = 0; i < a.length; i += stride) {
      if (sum.get(i) != a[i] + b[i]) {
        throw new IllegalStateException("The sum is wrong at " + i);
      }
    }
  }
}
