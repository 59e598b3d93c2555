package hdev;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The program's output is step/out, on Hadoop's local file system. */
class ResultFolderTest {
  private final Set<String> outputsOfJobs = new HashSet<>();
  @TempDir
  private Path root;
  private long seconds;

  @Test
  void theOutputOfASingleJobStaysWhereItIs() throws IOException {
    finishJob("step/out");
    assertEquals("", result().settle());
    assertEquals("step/out", originOf("step/out"));
  }

  @Test
  void theFolderThatWasFinishedLastBecomesTheOutput() throws IOException {
    finishJob("step/out");
    finishJob("step/out_3");
    finishJob("step/out_2");
    assertEquals("The result is what its last job wrote, out_2. Earlier jobs wrote "
        + "hdfs:" + root + "/step/earlier-out, hdfs:" + root + "/step/out_3.\n", result().settle());
    assertEquals("step/out_2", originOf("step/out"));
    assertEquals("step/out", originOf("step/earlier-out"));
  }

  @Test
  void aFolderInsideTheOutputCanBeTheResult() throws IOException {
    finishJob("step/out/first");
    finishJob("step/out/final");
    assertEquals("The result is what its last job wrote, out/final. Earlier jobs wrote "
        + "hdfs:" + root + "/step/earlier-out/first.\n", result().settle());
    assertEquals("step/out/final", originOf("step/out"));
    assertEquals("step/out/first", originOf("step/earlier-out/first"));
  }

  @Test
  void aFolderWithAnUnrelatedNameIsNeverTheResult() throws IOException {
    finishJob("step/out");
    finishJob("step/other");
    assertEquals("", result().settle());
    assertEquals("step/out", originOf("step/out"));
  }

  @Test
  void aJobThatWritesNoSuccessFileCountsToo() throws IOException {
    finishJob("step/out");
    writeFolder("step/out_2");
    outputsOfJobs.add(root + "/step/out_2");
    result().settle();
    assertEquals("step/out_2", originOf("step/out"));
  }

  @Test
  void anOutputThatTheMainMethodWroteAfterItsJobsIsTheResult() throws IOException {
    finishJob("step/out_counts");
    writeFolder("step/out");
    assertEquals("", result().settle());
    assertEquals("step/out", originOf("step/out"));
  }

  @Test
  void onlyFiveEarlierFoldersAreNamed() throws IOException {
    for (int round = 1; round <= 8; round++) {
      finishJob("step/out" + round);
    }
    String message = result().settle();
    assertTrue(message.endsWith("/step/out5 and 2 more.\n"), message);
  }

  @Test
  void aProgramThatWroteNothingHasNoResult() throws IOException {
    assertEquals("", result().settle());
    assertFalse(result().exists());
  }

  private ResultFolder result() throws IOException {
    return new ResultFolder(hadoopPath("step/out"), outputsOfJobs, new Configuration(false));
  }

  private org.apache.hadoop.fs.Path hadoopPath(String name) {
    return new org.apache.hadoop.fs.Path(root.resolve(name).toString());
  }

  private void finishJob(String name) throws IOException {
    markAsNewest(Files.createFile(writeFolder(name).resolve("_SUCCESS")));
  }

  /** Writes a folder whose part file holds the folder's name. */
  private Path writeFolder(String name) throws IOException {
    Path folder = Files.createDirectories(root.resolve(name));
    markAsNewest(Files.writeString(folder.resolve("part-00000"), name));
    markAsNewest(folder);
    return folder;
  }

  private void markAsNewest(Path path) throws IOException {
    Files.setLastModifiedTime(path, FileTime.fromMillis(++seconds * 1000));
  }

  /** Returns the name under which a folder was written. */
  private String originOf(String name) throws IOException {
    return Files.readString(root.resolve(name).resolve("part-00000"));
  }
}
