package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArgumentsTest {
  private static final String STRUCT = "typedef struct { char tag; int count; } Item;\n";

  private final Client client = Server.shared().client();

  /** Sends a value through a buffer of the type, unchanged by the kernel. */
  private Answer echo(String type, String value) {
    return client.run(
        STRUCT + "kernel void echo(global " + type + "* v) {}",
        "'global': 1, 'args': {'v': " + value + "}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          float  | [1, 2.5, '3e2', -0]                                  | [1.0,2.5,300.0,-0.0]
          float  | [NaN, 'NaN', Infinity, '-Infinity']                  | ['NaN','NaN','Infinity','-Infinity']
          float  | [7.038531e-26, 1e-60]                                | [7.038531E-26,0.0]
          double | [0.1, 1e100, 9007199254740993]                       | [0.1,1.0E100,9.007199254740992E15]
          double | {'data': [0.1], 'dtype': 'float32'}                  | [0.10000000149011612]
          half   | [0.1, 65504]                                         | [0.099975586,65504.0]
          long   | [9007199254740992, 9007199254740993, '-9223372036854775808'] | [9007199254740992,'9007199254740993','-9223372036854775808']
          long   | [2.0, 1e3, 9007199254740993.0, true]                 | [2,1000,'9007199254740993',1]
          ulong  | [18446744073709551615, '1e19']                       | ['18446744073709551615','10000000000000000000']
          float4 | {'length': 2}                                        | [[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0]]
          long   | {'data': [1, 2, 3, 4], 'shape': [2, 2]}              | [[1,2],[3,4]]
          long   | {'bytes': 16}                                        | [0,0]
          long   | [[], []]                                             | [[],[]]
          long   | {'shape': [1000000000000, 0]}                        | []
          float  | {'base64': 'AACAPw=='}                               | [1.0]
          float  | {'base64': 'gD8', 'dtype': 'bfloat16'}               | [1.0]
          uchar  | {'base64': 'AQAAAA==', 'dtype': 'int32'}             | [1]
          Item   | {'data': [1, 2], 'dtype': 'int32'}                   | [1,2]
          Item   | {'length': 1}                                        | [0,0,0,0,0,0,0,0]
          void   | {'base64': 'AQID'}                                   | [1,2,3]
          """)
  void convertsByValue(String type, String value, String expected) {
    Answer answer = echo(type, value);

    assertThat(answer.data("v")).isEqualTo(expected.replace('\'', '"'));
    assertThat(answer.warnings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          uchar  | [1, 2, 300]                                | 300 at index 2
          uchar  | [[1, 2], [-1, 4]]                          | -1 at index 2 ([1][0])
          long   | [1.5]                                      | 1.5 at index 0
          long   | [9223372036854775808]                      | 9223372036854775808
          ulong  | [18446744073709551616]                     | 18446744073709551616
          long   | [1e999999999]                              | 1e999999999
          long   | [NaN]                                      | NaN
          float  | [1e39]                                     | too large
          half   | [70000]                                    | too large
          long   | {'data': [300], 'dtype': 'uint8'}          | uint8
          float  | [1, null]                                  | null at index 1
          float  | [1, '1,5']                                 | no number
          float  | [[1, 2], [3]]                              | ragged
          float  | [[1, 2], 3]                                | ragged
          float  | [[], [1]]                                  | ragged
          float  | 4                                          | expects a buffer
          float  | {}                                         | no data
          float  | {'base64': 'AAAAAAA='}                     | 5 bytes
          float  | {'data': [1, 2, 3], 'shape': [2, 2]}       | needs 4
          float  | {'data': [1, 2, 3], 'length': 2}           | contradicts
          float  | {'length': 1, 'filter': 'linear'}          | filter
          float  | {'buffer': 'nowhere'}                      | nowhere
          float4 | [1, 2, 3, 4, 5, 6]                         | whole float4
          Item   | [1, 2]                                     | bare numbers
          Item   | {'base64': 'ASoAAAA='}                     | each is 8 bytes
          void   | {'length': 2}                              | bytes
          """)
  void refusesWhatDoesNotFitAndSaysWhy(String type, String value, String words) {
    echo(type, value).badArgument("v", words);
  }

  @ParameterizedTest
  @CsvSource({
    "<f4, float32",
    "d, float64",
    "double, float64",
    "|u1, uint8",
    "i8, int64",
    "half, float16",
    "np.intc, int32",
    "?, bool",
    "float, float64",
    "int, int64"
  })
  void takesNumPysSpellingsOfADtype(String spelling, String dtype) {
    Answer answer = echo("void", "{'data': [1], 'dtype': '" + spelling + "'}");

    assertThat(answer.ok().at("/outputs/v/dtype").asString()).isEqualTo(dtype);
  }

  @ParameterizedTest
  @CsvSource({
    "int, int64 in NumPy",
    ">f4, big-endian",
    "complex64, pairs",
    "flaot32, mean 'float32'",
    "float8, float8'. The choices"
  })
  void saysWhyADtypeIsNotTaken(String spelling, String words) {
    echo("void", "{'base64': 'AQAAAAAAAAA=', 'dtype': '" + spelling + "'}")
        .problem(400, "invalid-request", words);
  }

  @Test
  void warnsWhenTypedDataIsRounded() {
    Answer doubles =
        client.run(
            Kernels.SCALE,
            "'global': 2, 'args': [{'dtype': 'float64', 'base64': '%s'}, 2]"
                .formatted(
                    Samples.base64(Samples.buffer(16).putDouble(1.5).putDouble(-2).array())));

    assertThat(doubles.data("v")).isEqualTo("[3.0,-4.0]");
    assertThat(doubles.warnings()).singleElement().asString().contains("'v'", "float64", "float32");
    assertThat(echo("float", "{'dtype': 'int64', 'data': [16777216]}").warnings()).isEmpty();
    assertThat(echo("float", "{'dtype': 'int64', 'data': [16777217]}").warnings()).hasSize(1);
    assertThat(echo("float4", "{'shape': [4, 3], 'data': [1,2,3,4,5,6,7,8,9,10,11,12]}").warnings())
        .singleElement()
        .asString()
        .contains("across rows");
  }

  @Test
  void scalarsTakeTheTypeOfTheirParameter() {
    String source =
        "kernel void k(global double* o, char a, ushort b, int c, long d, float e, double f) { o[0]"
            + " = a; o[1] = b; o[2] = c; o[3] = d; o[4] = e; o[5] = f; }";

    assertThat(
            client
                .run(
                    source,
                    "'global': 1, 'args': [{'length': 6}, -128, '65535', {'data': -70000},"
                        + " 5000000000, 3, {'base64': 'AAAAAAAA+D8='}]")
                .numbers("o"))
        .containsExactly(-128, 65535, -70000, 5e9, 3, 1.5);
    client
        .run(source, "'global': 1, 'args': [{'length': 6}, 128, 0, 0, 0, 0, 0]")
        .badArgument("a", "128", "-128 to 127");
    client
        .run(source, "'global': 1, 'args': [{'length': 6}, 0, null, 0, 0, 0, 0]")
        .badArgument("b", "null");
    client
        .run(source, "'global': 1, 'args': [{'length': 6}, 0, 0, [1, 2], 0, 0, 0]")
        .badArgument("c", "array of 2");
    client
        .run(source, "'global': 1, 'args': [{'length': 6}, 0, 0, 0, {'base64': 'AAAAAA=='}, 0, 0]")
        .badArgument("d", "8 bytes", "4 bytes");
  }

  @Test
  void namesMissingAndUnknownArguments() {
    client
        .run(Kernels.SCALE, "'global': 1, 'args': {'v': [1]}")
        .badArgument("by", "missing", "float");
    client
        .run(Kernels.SCALE, "'global': 1, 'args': {'v': [1], 'bye': 1}")
        .badArgument("bye", "Did you mean 'by'");
    client.run(Kernels.SCALE, "'global': 1, 'args': [[1], 1, 1]").badArgument("2", "takes 2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          [[1, 2, 3], [4, 5, 6]]                                                         | [[2,4,6],[8,10,12]]
          [1, 2, 3, 4, 5, 6]                                                             | [2,4,6,8,10,12]
          [[1, 2, 3, 0], [4, 5, 6, 0]]                                                   | [[2,4,6,0],[8,10,12,0]]
          {'base64': 'AQIDAAQFBgA='}                                                     | [[2,4,6],[8,10,12]]
          {'base64': 'AQIDBAUG', 'dtype': 'uint8'}                                       | [2,4,6,8,10,12]
          {'base64': 'AQIDAAQFBgA=', 'dtype': 'uint8', 'shape': [2, 3]}                  | [[2,4,6],[8,10,12]]
          """)
  void threeWideVectorsArePadded(String value, String doubled) {
    String source =
        "kernel void k(global uchar3* v) { size_t i = get_global_id(0); v[i].x *= 2; v[i].y *= 2;"
            + " v[i].z *= 2; }";

    assertThat(client.run(source, "'global': 2, 'args': [" + value + "]").data("v"))
        .isEqualTo(doubled);
  }

  @Test
  void typedefsAndStructsResolve() {
    String source =
        STRUCT
            + """
            typedef REAL real; typedef real wide; typedef short2 pair; enum Way { BACK = -1, ON };
            kernel void k(global wide* v, wide add, pair p, enum Way way, Item item, local real* scratch, global int* nothing) {
              scratch[0] = add; v[0] += scratch[0]; v[1] = p.y * way; v[2] = item.count; v[3] = nothing == 0;
            }\
            """;
    String args =
        "'options': '-DREAL=double', 'global': 1, 'args': [[0.1, 0, 0, 0], 0.2, [1, 7], -1,"
            + " {'base64': '%s'}, {'length': 1}, null]";

    assertThat(client.run(source, args.formatted(Samples.base64(Samples.ints(1, 42)))).data("v"))
        .isEqualTo("[0.30000000000000004,-7.0,42.0,1.0]");
    client.run(source, args.formatted("ASoAAAA=")).badArgument("item", "8 bytes", "5 bytes");
  }

  @Test
  void aLocalBufferTakesOnlyASize() {
    String source = "kernel void k(local int* l) {}";

    client.run(source, "'global': 1, 'args': [[1, 2]]").badArgument("l", "local", "length");
    client.run(source, "'global': 1, 'args': [{'length': 0}]").badArgument("l", "0 bytes");
  }
}
