package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class StructsTest {
  private static final String SOURCE =
      """
      typedef struct { float re, im; } Complex;
      typedef struct { float im, re; } Backward;
      typedef struct { int id; float w; } Item;
      typedef struct { char tag; uint count; } Tagged;
      typedef struct { float3 at; float mass; } Body;
      typedef struct { float length; int shape; short width; } Box;
      typedef struct __attribute__((packed)) {
        uchar kind; Complex z[2]; short3 v; long big; union { int i; float f; }; char pad[3];
      } Nested;
      typedef float Row[2];
      typedef struct { char m[2][4]; } Grid;
      typedef struct { __typeof__(1) n; } Obscure;
      typedef struct { uint lo, hi; } Range;
      typedef union { int i; float f; } Either;
      kernel void ranges(global Range* v) {}
      kernel void either(global Either* v) {}
      kernel void complexes(global Complex* v) {}
      kernel void backward(global Backward* v) {}
      kernel void items(global Item* v) {}
      kernel void tagged(global Tagged* v) {}
      kernel void bodies(global Body* v) {}
      kernel void rows(global Row* v) {}
      kernel void obscure(global Obscure* v) {}
      kernel void unnamed(global struct { float re, im; }* v) {}
      kernel void spelt(global float v[][2]) {}
      kernel void grids(global Grid* v) {}
      kernel void shorts(global ushort* v) {}
      kernel void floats(global float* v) {}
      kernel void ints(global uint* v) {}
      kernel void pairs(global int2* v) {}
      kernel void halves(global half* v) {}
      kernel void bits(global const ushort* v, ushort one, global int* o) { o[0] = v[0]; o[1] = one; }
      kernel void box(Box v, global float* o) { o[0] = v.length; o[1] = v.shape; o[2] = v.width; }
      kernel void nested(global const Nested* v, global long* o) {
        o[0] = v[1].kind; o[1] = v[1].z[1].im; o[2] = v[1].v.z; o[3] = v[1].big; o[4] = v[1].f; o[5] = v[0].i;
      }
      """;
  private static final String NESTED =
      "{'kind': 7, 'z': [{'re': 1, 'im': 2}, {'im': 4, 're': 3}], 'v': [5, 6, -7], 'big':"
          + " '9007199254740993', %s}";

  private final Client client = Server.shared().client();

  private Answer run(String kernel, String args) {
    return client.run(SOURCE, "'kernel': '%s', 'global': 1, 'args': [%s]".formatted(kernel, args));
  }

  private Answer run(String kernel, byte[] npy) {
    return client.run(form(kernel, npy));
  }

  private static Form form(String kernel, byte[] npy) {
    return new Form()
        .field("source", SOURCE)
        .field("kernel", kernel)
        .field("global", "1")
        .file("arg.v", "v.npy", npy);
  }

  private static byte[] record(String descr, int... words) {
    return Samples.npy(descr, List.of(1), Samples.ints(words));
  }

  @Test
  void theDescriptionListsMembersAsTheCompilerLaysThemOut() {
    JsonNode kernels =
        client
            .post("/v1/programs?store=false", new Form().field("source", SOURCE))
            .ok()
            .get("kernels");
    Function<String, JsonNode> members =
        name ->
            kernels
                .valueStream()
                .filter(kernel -> kernel.get("name").asString().equals(name))
                .findFirst()
                .orElseThrow()
                .at("/params/0/members");

    assertThat(members.apply("nested").valueStream())
        .map(
            each ->
                "%s %s%s %s"
                    .formatted(
                        each.get("type").asString(),
                        each.get("name").asString(),
                        each.get("shape"),
                        each.get("offset")))
        .containsExactly(
            "uchar kind[] 0",
            "Complex z[2] 1",
            "short3 v[] 17",
            "long big[] 25",
            "int i[] 33",
            "float f[] 33",
            "char pad[3] 37");
    assertThat(members.apply("nested").at("/1/members/1").toString())
        .isEqualTo(
            "{'name':'im','type':'float','offset':4,'size':4,'shape':[],'dtype':'float32','width':1}"
                .replace('\'', '"'));
    assertThat(members.apply("obscure").toString()).isEqualTo("[]");
    assertThat(members.apply("floats").isMissingNode()).isTrue();
  }

  @Test
  void structsGoByTheirFields() {
    String two = "[%s, %s]".formatted(NESTED.formatted("'i': -1"), NESTED.formatted("'f': 8"));

    assertThat(run("nested", two + ", {'length': 6}").data("o"))
        .isEqualTo("[7,4,-7,\"9007199254740993\",8,-1]");
    assertThat(run("box", "{'length': 2.5, 'shape': -1, 'width': 3}, {'length': 3}").numbers("o"))
        .containsExactly(2.5, -1, 3);
    assertThat(
            run("box", "{'data': {'length': 1, 'shape': 2, 'width': true}}, {'length': 3}")
                .numbers("o"))
        .containsExactly(1, 2, 1);
  }

  @Test
  void manyStructsAreDataAndNotMembersOfTheRequest() {
    Answer answer =
        run("complexes", "[" + "{'re': 1, 'im': 2},".repeat(140_000) + "{'re': 3, 'im': 4}]");

    assertThat(answer.numbers("v")).hasSize(280_002).endsWith(1, 2, 3, 4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          complexes | {'im': 2, 're': 1}                                   | [1.0,2.0]           |
          complexes | [[1, 2], [3, 4]]                                     | [[1.0,2.0],[3.0,4.0]] |
          complexes | {'data': [[1, 2]], 'dtype': 'int64'}                 | [[1.0,2.0]]         |
          complexes | {'data': [1, 2], 'dtype': 'float64'}                 | [1.0,2.0]           | rounded
          complexes | {'data': [[1, 2, 3], [4, 5, 6]], 'dtype': 'float32'} | [[1.0,2.0,3.0],[4.0,5.0,6.0]] | across rows
          complexes | {'data': [0, 0, 0, 0, 0, 0, 128, 63], 'dtype': 'uint8'} | [0,0,0,0,0,0,128,63] |
          complexes | {'data': [1, 2, 3, 4], 'dtype': 'int32'}             | [1,2,3,4]           | float 're'
          complexes | {'data': [[1065353216, 0]], 'dtype': 'uint32'}       | [[1065353216,0]]    | float 're'
          complexes | {'data': [1, 2], 'dtype': 'uint64'}                  | [1,2]               | float 're'
          complexes | {'shape': [1, 1], 'dtype': 'float64'}                | [[0.0]]             | not converted to float64
          complexes | {'shape': [1, 2], 'dtype': 'float32'}                | [[0.0,0.0]]         |
          ranges    | {'data': [[1, 2]], 'dtype': 'int32'}                 | [[1,2]]             |
          ranges    | {'data': [[-1, 2]], 'dtype': 'int32'}                | [[-1,2]]            | uint 'lo' cannot hold
          tagged    | [{'tag': -1, 'count': 258}]                          | [255,0,0,0,2,1,0,0] |
          tagged    | {'data': [300, 2], 'dtype': 'int32'}                 | [300,2]             | char 'tag' cannot hold
          items     | {'data': [7, 2.5], 'dtype': 'float32'}               | [7.0,2.5]           | int 'id'
          bodies    | {'data': [[1, 2, 3, 4], [5, 6, 7, 8]], 'dtype': 'f4'} | [[1.0,2.0,3.0,4.0],[5.0,6.0,7.0,8.0]] | lacks the padding
          rows      | {'data': [[1, 2]], 'dtype': 'float64'}               | [[1.0,2.0]]         | rounded
          obscure   | {'data': [1], 'dtype': 'float32'}                    | [1.0]               | could not be learned
          obscure   | {'base64': 'AQAAAA=='}                               | [1,0,0,0]           |
          unnamed   | {'data': [1], 'dtype': 'float64'}                    | [1.0]               | could not be learned
          spelt     | [[1, 2]]                                             | [[1.0,2.0]]         |
          shorts    | {'data': [1.5], 'dtype': 'bfloat16'}                 | [1.5]               |
          ints      | {'data': [2], 'dtype': 'float16'}                    | [2]                 | its bits
          halves    | {'data': [15360], 'dtype': 'uint16'}                 | [15360.0]           | its bits
          """)
  void dataKeepsItsMeaningOrGetsAWarning(
      String kernel, String value, String expected, String warning) {
    Answer answer = run(kernel, value);

    assertThat(answer.data("v")).isEqualTo(expected);
    if (warning == null) {
      assertThat(answer.warnings()).isEmpty();
    } else {
      assertThat(answer.warnings()).singleElement().asString().contains("'v'", warning);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          complexes | {'re': 1}                                     | lacks the member 'im'
          complexes | {'re': 1, 'imag': 2}                          | The choices are: re, im
          complexes | {'lenght': 1}                                 | Did you mean 'length'
          complexes | [{'re': 1, 'im': 2}, 3]                       | 3 at '/1', where an object
          complexes | [{'re': 1, 'im': [2]}]                        | an array at '/0/im'
          complexes | [{'re': 1, 'im': 'two'}]                      | no number
          complexes | [{'re': 1, 'im': null}]                       | null at '/0/im'
          complexes | [[{'re': 1, 'im': 2}], []]                    | ragged
          complexes | {'data': {'re': 1, 'im': 2}, 'dtype': 'int8'} | no 'dtype'
          tagged    | [{'tag': 1, 'count': -1}]                     | -1 at '/0/count'
          bodies    | {'at': [1, 2], 'mass': 1}                     | array of 2 at '/at', where 3
          bodies    | {'at': [1, 2, 3, 4], 'mass': 1}               | too many at '/at/3'
          obscure   | {'n': 1}                                      | could not be learned
          unnamed   | {'re': 1, 'im': 2}                            | could not be learned
          floats    | [{'re': 1}]                                   | no number
          shorts    | [1.5]                                         | send the dtype float16 or bfloat16
          """)
  void whatDoesNotFitIsRefusedWithItsPlace(String kernel, String value, String words) {
    run(kernel, value).badArgument("v", words);
  }

  @Test
  void aStructThatLooksLikeAViewIsToldWhereItGoes() {
    run("complexes", "{'offset': 1, 'length': 2}")
        .problem(400, "invalid-request", "inside {\"data\"");
  }

  @Test
  void membersMayBeNamedAsAViewsFieldsAreAndLenCountsStructs() {
    String source =
        """
        typedef struct { float offset, scale; } Affine;
        typedef struct { char tag; int x; } Point;
        kernel void k(Affine f, global const Point* p, global float* o) {
          o[get_global_id(0)] = p[get_global_id(0)].x * f.scale + f.offset;
        }
        """;
    String args =
        "{'offset': -0.5, 'scale': 2}, [{'tag': 0, 'x': 1}, {'tag': 0, 'x': 2}], {'length':"
            + " 'len(p)'}";

    assertThat(client.run(source, "'global': 'len(p)', 'args': [%s]".formatted(args)).numbers("o"))
        .containsExactly(1.5, 3.5);
  }

  @Test
  void aUnionTakesOneMember() {
    run("nested", NESTED.formatted("'i': 1, 'f': 1") + ", [0]").badArgument("v", "'i' and 'f'");
    run("nested", NESTED.formatted("'pad': [0, 0, 0]") + ", [0]").badArgument("v", "lacks", "'i'");
  }

  @Test
  void complexFilesAreConvertedByValue() {
    byte[] file =
        Samples.npy(
            "<c16",
            List.of(2),
            Samples.buffer(32).putDouble(1).putDouble(2).putDouble(3).putDouble(4).array());

    assertThat(run("complexes", file).data("v")).isEqualTo("[[1.0,2.0],[3.0,4.0]]");
    assertThat(run("backward", file).warnings()).anyMatch(each -> each.contains("imaginary"));
    assertThat(run("items", file).warnings()).anyMatch(each -> each.contains("int 'id'"));
  }

  @Test
  void recordsMustMatchTheMembers() {
    assertThat(run("items", record("[('id', '<i4'), ('w', '<f4')]", 7, 0)).warnings()).isEmpty();
    assertThat(run("items", record("[('f0', '<u4'), (('title', 'f1'), '<f4')]", 7, 0)).warnings())
        .isEmpty();
    assertThat(run("complexes", record("[('z', '<c8')]", 0, 0)).warnings()).isEmpty();
    assertThat(
            run("tagged", record("[('tag', '|i1'), ('', '|V3'), ('count', '<i4')]", 1, 2))
                .warnings())
        .isEmpty();

    run("items", record("[('w', '<f4'), ('id', '<i4')]", 0, 7))
        .badArgument("v", "'id' at byte 4", "int id at byte 0, float w at byte 4");
    run("complexes", record("[('IM', '<f4'), ('RE', '<f4')]", 0, 0))
        .badArgument("v", "'re' at byte 4");
    run("items", record("[('a', '<f4', (2,))]", 0, 0))
        .badArgument("v", "float32 field 'a'", "int 'id'");
    run("tagged", record("[('tag', '|i1'), ('count', '<u4'), ('', '|V3')]", 0, 0))
        .badArgument("v", "'count' at byte 1");
    run("tagged", record("[('tag', '<i4'), ('count', '<i4')]", 1, -2))
        .badArgument("v", "-2", "uint 'count'");
    assertThat(run("items", record("[('id', '<i4'), ('', '|V4')]", 7, 0)).warnings())
        .singleElement()
        .asString()
        .contains("no field", "'w'");
    run("grids", record("[('m', '|i1', (4, 2))]", 0, 0)).badArgument("v", "[4, 2]", "[2, 4]");
    assertThat(run("complexes", record("[('imag', '<f4'), ('real', '<f4')]", 0, 0)).warnings())
        .singleElement()
        .asString()
        .contains("'imag' where the kernel reads 're'");
    assertThat(run("complexes", record("[('real', '<f4'), ('imag', '<f4')]", 0, 0)).warnings())
        .isEmpty();
    assertThat(run("obscure", record("[('n', '<f4')]", 0)).warnings())
        .singleElement()
        .asString()
        .contains("could not be learned");
  }

  @Test
  void aFieldMustHaveTheTypeOfTheUnionsMemberThatItNames() {
    assertThat(run("either", record("[('f', '<f4')]", 0)).warnings()).isEmpty();
    run("either", record("[('f', '<i4')]", 2)).badArgument("v", "int32 field 'f'", "float");
  }

  @Test
  void fieldsNamedAsAVectorsComponentsMustLieInTheirOrder() {
    assertThat(run("pairs", record("[('x', '<i4'), ('y', '<i4')]", 1, 2)).warnings()).isEmpty();
    assertThat(run("pairs", record("[('w', '<i4'), ('h', '<i4')]", 1, 2)).warnings()).isEmpty();
    assertThat(run("pairs", record("[('y', '<i4'), ('x', '<i4')]", 1, 2)).warnings())
        .singleElement()
        .asString()
        .contains("'y' at byte 0", "at byte 4");
  }

  @Test
  void residentRowsThatLackThePaddingGetAWarning() {
    String id =
        client.post("/v1/buffers", "{'data': [[1, 2, 3, 4], [5, 6, 7, 8]], 'dtype': 'f4'}").id();

    assertThat(run("bodies", "{'buffer': '" + id + "'}").warnings())
        .singleElement()
        .asString()
        .contains("lacks the padding");
    client.delete("/v1/buffers/" + id).expect(204);
  }

  @Test
  void residentDataIsCheckedToo() {
    Function<byte[], String> stored =
        npy -> client.post("/v1/buffers", "application/x-npy", npy).id();
    String records = stored.apply(record("[('w', '<f4'), ('id', '<i4')]", 0, 7));
    String doubles = stored.apply(record("<f8", 0, 0));
    String halves = client.post("/v1/buffers", "{'data': [1.5], 'dtype': 'float16'}").id();

    run("items", "{'buffer': '" + records + "'}").badArgument("v", "'id' at byte 4");
    assertThat(run("complexes", "{'buffer': '" + doubles + "'}").warnings())
        .singleElement()
        .asString()
        .contains("float64", "float 're'");
    assertThat(run("bits", "{'buffer': '" + halves + "'}, 0, [0, 0]").numbers("o"))
        .containsExactly(0x3e00, 0);
    Stream.of(records, doubles, halves)
        .forEach(id -> client.delete("/v1/buffers/" + id).expect(204));
  }

  @Test
  void sixteenBitFloatsReachAUshortAsTheirBits() {
    assertThat(
            run(
                    "bits",
                    "{'data': [2], 'dtype': 'bfloat16'}, {'data': 1.5, 'dtype': 'float16'}, [0, 0]")
                .numbers("o"))
        .containsExactly(0x4000, 0x3e00);
  }

  @Test
  void bfloat16AsNumPySavesItIsBitsUntilItIsNamed() {
    byte[] file = Samples.npy("<V2", List.of(2, 1), Samples.ints(0x4000_3fc0));

    assertThat(run("shorts", file).data("v")).isEqualTo("[[16320],[16384]]");
    run("floats", file).badArgument("v", "untyped 2-byte items", "bfloat16");
    assertThat(
            client
                .run(form("floats", file).field("args", "{\"v\": {\"dtype\": \"bfloat16\"}}"))
                .data("v"))
        .isEqualTo("[[1.5],[2.0]]");
    byte[] viewed = Samples.npy("<u2", List.of(2), Samples.ints(0x4000_3fc0));
    assertThat(
            client
                .run(form("floats", viewed).field("args", "{\"v\": {\"dtype\": \"bfloat16\"}}"))
                .data("v"))
        .isEqualTo("[1.5,2.0]");
  }

  @Test
  void recordsOfOneTypeMayBeVectors() {
    assertThat(run("pairs", record("[(('x', 's0'), '<i4'), (('y', 's1'), '<i4')]", 1, 2)).data("v"))
        .isEqualTo("[[1,2]]");
    run("pairs", record("[('x', '<i4'), ('y', '<f4')]", 1, 2)).badArgument("v", "structured");
  }

  @Test
  void aMemberThatTheReadingMissesLeavesTheLayoutUnknown() {
    String source =
        """
        typedef struct { int a;
        #if FLT_DIG > 5
          int b;
        #endif
        } Missed;
        kernel void k(global Missed* v) {}
        """;

    client
        .run(source, "'global': 1, 'args': [[{'a': 1}]]")
        .badArgument("v", "could not be learned");
  }

  @Test
  void randomStructsAreReadAsTheirFieldsWereSent() {
    var random = new Random(13);
    String[] types = {"char", "uchar", "short", "int", "uint", "long", "float", "double"};
    var declarations = new StringBuilder();
    var reads = new ArrayList<String>();
    var parameters = new ArrayList<String>();
    var args = new ArrayList<String>();
    for (int struct = 0; struct < 12; struct++) {
      var fields = new ArrayList<String>();
      declarations.append(
          random.nextBoolean() ? "typedef struct {" : "typedef struct __attribute__((packed)) {");
      for (int member = random.nextInt(6); member >= 0; member--) {
        String type = types[random.nextInt(types.length)];
        // A scalar, an array or a vector, whose last value is its place in the output.
        int kind = random.nextInt(3);
        declarations.append(
            List.of("%s m%d;", "%s m%d[3];", "%s3 m%d;").get(kind).formatted(type, member));
        fields.add(
            (kind == 0 ? "'m%d': %d" : "'m%d': [100, 101, %d]").formatted(member, reads.size()));
        reads.add(
            "o[%d] = s%d[1].m%d%s;"
                .formatted(reads.size(), struct, member, List.of("", "[2]", ".z").get(kind)));
      }
      declarations.append("} S%d;\n".formatted(struct));
      parameters.add("global const S%d* s%1$d".formatted(struct));
      Collections.shuffle(fields, random);
      args.add("[{%s}, {%1$s}]".formatted(String.join(", ", fields)));
    }
    String source =
        "%skernel void k(%s, global int* o) { %s }"
            .formatted(declarations, String.join(", ", parameters), String.join(" ", reads));

    Answer answer =
        client.run(
            source,
            "'global': 1, 'args': [%s, {'length': %d}]"
                .formatted(String.join(", ", args), reads.size()));

    assertThat(answer.numbers("o"))
        .containsExactly(IntStream.range(0, reads.size()).asDoubleStream().toArray());
  }

  @Test
  void membersAreFoundThroughMacrosHeadersAndTheDriversOwnConditions() {
    String source =
        """
        #include "lib/types.h"
        struct Hidden;
        typedef global struct Node* Nodes;
        kernel void k(Nodes v, global struct Hidden* hidden, global float* o) {
          o[0] = v->at.y; o[1] = v->step; o[2] = v->min[1][0]; o[3] = v->way;
        }
        #define way 3
        """;
    String header =
        """
        #define PAIR(T) typedef struct { T x, y; } T##_pair
        PAIR(REAL);
        struct Node {
          REAL_pair at;
        #if defined(__clang__) && __OPENCL_VERSION__ >= CL_VERSION_1_1
          char step;
        #else
          char other;
        #endif
          short min[2][N]; enum { BACK = -1 } way; global struct Node* next;
        };
        """;

    Answer answer =
        client.run(
            new Form()
                .field("source", source)
                .field("header.lib/types.h", header)
                .field("options", "-DREAL=float -DN=1")
                .field("global", "1")
                .field(
                    "args",
                    "[{'at': {'x': 1, 'y': 2}, 'step': 3, 'min': [[0], [4]], 'way': -1, 'next': 0}, null, {'length': 4}]"
                        .replace('\'', '"')));

    assertThat(answer.numbers("o")).containsExactly(2, 3, 4, -1);
  }

  @Test
  void aProgramStoredWithoutMembersOpensAndGainsThemWhenStoredAgain() throws IOException {
    String id = client.post("/v1/programs", new Form().field("source", SOURCE)).id();
    JsonNode described = client.get("/v1/programs/" + id).ok();
    try (Stream<Path> files = Files.walk(Server.shared().dataDir().resolve("programs"))) {
      Path file = files.filter(each -> each.endsWith(id + ".json")).findFirst().orElseThrow();
      JsonNode stored = Client.JSON.readTree(file);
      stored.findParents("declaredType").forEach(param -> ((ObjectNode) param).remove("members"));
      assertThat(stored.toString()).doesNotContain("members");
      Files.writeString(file, stored.toString());
    }

    assertThat(client.get("/v1/programs/" + id).ok().get("kernels"))
        .hasSameSizeAs(described.get("kernels"));
    assertThat(client.post("/v1/programs", new Form().field("source", SOURCE)).ok())
        .isEqualTo(described);
    client.delete("/v1/programs/" + id).expect(204);
  }
}
