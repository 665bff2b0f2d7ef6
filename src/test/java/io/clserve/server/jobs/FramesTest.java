package io.clserve.server.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FramesTest {
  @TempDir Path folder;

  private List<byte[]> read(byte[] content, int frames) throws IOException {
    var read = new ArrayList<byte[]>();
    try (var in = new Frames.Reader(Files.write(folder.resolve("file"), content))) {
      while (read.size() < frames) {
        read.add(in.bytes());
      }
      assertThat(in.hasNext()).isFalse();
    }
    return read;
  }

  @Test
  void framesComeBackWholeAndAnyFlippedBitOrCutIsNoticed() throws IOException {
    var random = new Random(18);
    for (int round = 0; round < 200; round++) {
      List<byte[]> frames =
          random
              .ints(random.nextInt(1, 4), 0, round < 5 ? 600_000 : 20)
              .mapToObj(byte[]::new)
              .toList();
      frames.forEach(random::nextBytes);
      List<MemorySegment> memory = frames.stream().map(MemorySegment::ofArray).toList();
      var out = new ByteArrayOutputStream();
      Frames.write(memory, out);
      byte[] whole = out.toByteArray();
      byte[] flipped = whole.clone();
      flipped[random.nextInt(whole.length)] ^= (byte) (1 << random.nextInt(8));
      byte[] cut = Arrays.copyOf(whole, random.nextInt(whole.length));

      assertThat((long) whole.length).isEqualTo(Frames.fileBytes(memory));
      assertThat(read(whole, frames.size())).containsExactlyElementsOf(frames);
      assertThatThrownBy(() -> read(flipped, frames.size())).isInstanceOf(Frames.Damaged.class);
      assertThatThrownBy(() -> read(cut, frames.size())).isInstanceOf(Frames.Damaged.class);
    }
  }

  @Test
  void aCheckpointThatWasCutShortGivesWayToTheNext() throws IOException {
    var before = new JobFiles(folder, "job");
    before.addCheckpoint(List.of(MemorySegment.ofArray(new byte[] {1})));
    before.addCheckpoint(List.of(MemorySegment.ofArray(new byte[100])));
    Path file = folder.resolve("job.checkpoints");
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 90));

    var after = new JobFiles(folder, "job");
    assertThat(after.readCheckpoints()).containsExactly(new byte[] {1});
    after.addCheckpoint(List.of(MemorySegment.ofArray(new byte[] {3})));

    assertThat(new JobFiles(folder, "job").readCheckpoints())
        .containsExactly(new byte[] {1}, new byte[] {3});
  }
}
