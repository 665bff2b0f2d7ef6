package io.clserve.shared.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.clserve.shared.expressions.Expression;
import io.clserve.shared.model.ElementType;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes records as compact bytes, by their declared types. Both ends run the same jar, so the
 * bytes carry no names. Reading checks every length against the bytes that are there, since a
 * worker is not trusted.
 */
public final class Codec<T> implements Decoder<T> {
  private static final int MAX_ITEMS = 1 << 20;

  private interface Writer {
    void write(DataOutputStream out, Object value) throws IOException, ReflectiveOperationException;
  }

  private interface Reader {
    Object read(ByteBuffer in) throws ReflectiveOperationException;
  }

  private record Form(Writer writer, Reader reader) {}

  private record Member(Form form, boolean nullable) {
    static Member of(AnnotatedType type) {
      return new Member(formOf(type), type.isAnnotationPresent(Nullable.class));
    }

    void write(DataOutputStream out, @Nullable Object value)
        throws IOException, ReflectiveOperationException {
      if (nullable) {
        out.writeBoolean(value != null);
      }
      if (value != null) {
        form.writer.write(out, value);
      }
    }

    @Nullable Object read(ByteBuffer in) throws ReflectiveOperationException {
      return nullable && in.get() == 0 ? null : form.reader.read(in);
    }
  }

  private static final Form BOOLEAN =
      new Form((out, value) -> out.writeBoolean((Boolean) value), in -> in.get() != 0);
  private static final Form INT =
      new Form((out, value) -> out.writeInt((Integer) value), ByteBuffer::getInt);
  private static final Form LONG =
      new Form((out, value) -> out.writeLong((Long) value), ByteBuffer::getLong);
  private static final Form DOUBLE =
      new Form((out, value) -> out.writeDouble((Double) value), ByteBuffer::getDouble);
  private static final Form STRING =
      new Form(
          (out, value) -> writeBytes(out, ((String) value).getBytes(UTF_8)),
          in -> new String(readBytes(in), UTF_8));
  private static final Form BYTES =
      new Form(
          (out, value) -> writeBytes(out, ((Bytes) value).array()), in -> new Bytes(readBytes(in)));
  private static final Form EXPRESSION =
      new Form(
          (out, value) -> STRING.writer.write(out, ((Expression) value).text()),
          in -> Expression.parse((String) STRING.reader.read(in)));
  private static final List<Class<?>> PLAIN_TYPES =
      List.of(Boolean.class, Long.class, String.class, List.class);

  /** It holds its own kind, so its form refers to this field and is not made again. */
  private static final Form ELEMENT_TYPE = components(ElementType.class);

  private final Class<T> type;
  private final Form form;

  public Codec(Class<T> type) {
    this.type = type;
    this.form = formOf(type);
  }

  public byte[] encode(T value) {
    var bytes = new ByteArrayOutputStream(512);
    try {
      form.writer.write(new DataOutputStream(bytes), requireNonNull(value));
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
    return bytes.toByteArray();
  }

  @Override
  public T decode(ByteBuffer bytes) throws IOException {
    try {
      return type.cast(form.reader.read(bytes));
    } catch (ReflectiveOperationException | RuntimeException | StackOverflowError e) {
      throw new IOException("Malformed " + type.getSimpleName(), e);
    }
  }

  private static Form formOf(AnnotatedType annotated) {
    if (annotated instanceof AnnotatedParameterizedType generic) {
      Member item = Member.of(List.of(generic.getAnnotatedActualTypeArguments()).getLast());
      Type raw = ((ParameterizedType) generic.getType()).getRawType();
      return raw.equals(Map.class) ? map(item) : list(item);
    }
    return formOf((Class<?>) annotated.getType());
  }

  private static Form formOf(Class<?> type) {
    if (type == boolean.class) {
      return BOOLEAN;
    }
    if (type == int.class || type == Integer.class) {
      return INT;
    }
    if (type == long.class || type == Long.class) {
      return LONG;
    }
    if (type == double.class) {
      return DOUBLE;
    }
    if (type == Expression.class) {
      return EXPRESSION;
    }
    if (type == String.class) {
      return STRING;
    }
    if (type == Bytes.class) {
      return BYTES;
    }
    if (type == ElementType.class) {
      return new Form(
          (out, value) -> ELEMENT_TYPE.writer.write(out, value),
          in -> ELEMENT_TYPE.reader.read(in));
    }
    if (type == Object.class) {
      Form scalar = oneOf(PLAIN_TYPES, List.of(BOOLEAN, LONG, STRING));
      return oneOf(PLAIN_TYPES, List.of(BOOLEAN, LONG, STRING, list(new Member(scalar, false))));
    }
    if (type.isEnum()) {
      List<?> constants = List.of(type.getEnumConstants());
      return new Form(
          (out, value) -> out.write(constants.indexOf(value)), in -> constants.get(in.get()));
    }
    if (type.isSealed()) {
      List<Class<?>> cases = List.of(type.getPermittedSubclasses());
      return oneOf(cases, cases.stream().map(Codec::formOf).toList());
    }
    return components(type);
  }

  private static Form oneOf(List<Class<?>> cases, List<Form> forms) {
    return new Form(
        (out, value) -> {
          int tag = 0;
          while (!cases.get(tag).isInstance(value)) {
            tag++;
          }
          out.write(tag);
          forms.get(tag).writer.write(out, value);
        },
        in -> forms.get(in.get()).reader.read(in));
  }

  private static Form components(Class<?> type) {
    RecordComponent[] components = type.getRecordComponents();
    List<Member> members =
        Arrays.stream(components)
            .map(component -> Member.of(component.getAnnotatedType()))
            .toList();
    Constructor<?> constructor =
        Arrays.stream(type.getConstructors())
            .filter(c -> c.getParameterCount() == components.length)
            .findFirst()
            .orElseThrow();
    return new Form(
        (out, value) -> {
          for (int i = 0; i < components.length; i++) {
            members.get(i).write(out, components[i].getAccessor().invoke(value));
          }
        },
        in -> {
          var values = new ArrayList<@Nullable Object>(components.length);
          for (Member member : members) {
            values.add(member.read(in));
          }
          return constructor.newInstance(values.toArray());
        });
  }

  private static Form list(Member item) {
    return new Form(
        (out, value) -> {
          out.writeInt(((List<?>) value).size());
          for (Object each : (List<?>) value) {
            item.write(out, each);
          }
        },
        in -> {
          var items = new ArrayList<@Nullable Object>();
          for (int left = length(in, MAX_ITEMS); left > 0; left--) {
            items.add(item.read(in));
          }
          return items;
        });
  }

  private static Form map(Member item) {
    return new Form(
        (out, value) -> {
          out.writeInt(((Map<?, ?>) value).size());
          for (var entry : ((Map<?, ?>) value).entrySet()) {
            STRING.writer.write(out, entry.getKey());
            item.write(out, entry.getValue());
          }
        },
        in -> {
          var items = new LinkedHashMap<Object, @Nullable Object>();
          for (int left = length(in, MAX_ITEMS); left > 0; left--) {
            items.put(STRING.reader.read(in), item.read(in));
          }
          return items;
        });
  }

  private static void writeBytes(DataOutputStream out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private static byte[] readBytes(ByteBuffer in) {
    var bytes = new byte[length(in, Integer.MAX_VALUE)];
    in.get(bytes);
    return bytes;
  }

  private static int length(ByteBuffer in, int max) {
    return Objects.checkIndex(in.getInt(), Math.min(in.remaining(), max) + 1);
  }
}
