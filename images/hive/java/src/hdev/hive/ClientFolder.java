package hdev.hive;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;

/** The folder through which one of hdev's clients talks to the server. hdev_hive/places.py makes it. */
public record ClientFolder(Path path) {
  static final Path SHARED = Path.of("/task-logs/.hive");
  static final Path ALL = SHARED.resolve("clients");

  /** Returns the folder of the session that has those settings. Other clients than hdev's have none. */
  public static Optional<ClientFolder> of(Configuration session) {
    return Optional.ofNullable(session.get("hdev.client")).map(name -> new ClientFolder(ALL.resolve(name)));
  }

  static List<ClientFolder> all() throws IOException {
    try (Stream<Path> listed = Files.list(ALL)) {
      return listed.map(ClientFolder::new).toList();
    }
  }

  /** Removes the folders whose clients have ended. A client holds a lock for as long as it runs. */
  static synchronized void removeAbandoned() throws IOException {
    for (ClientFolder folder : all()) {
      try (FileChannel lock = FileChannel.open(folder.path.resolve("lock"))) {
        if (lock.tryLock(0, Long.MAX_VALUE, true) != null) {
          FileUtil.fullyDelete(folder.path.toFile());
        }
      } catch (NoSuchFileException startingOrGone) {
        continue;
      }
    }
  }

  String name() {
    return path.getFileName().toString();
  }

  /** Returns the HDFS paths of the client's run. `kind` is inputs or outputs. */
  List<String> paths(String kind) throws IOException {
    try {
      return Stream.of(Files.readString(path.resolve(kind)).split("\0")).filter(text -> !text.isEmpty()).toList();
    } catch (NoSuchFileException gone) {
      return List.of();
    }
  }

  /** Returns whether the HDFS path lies in the input or the output of the client's run. */
  boolean holds(String path) throws IOException {
    return Stream.concat(paths("inputs").stream(), paths("outputs").stream()).anyMatch(own -> isInside(path, own));
  }

  public void addLine(String file, String line) throws IOException {
    Files.writeString(path.resolve(file), line + "\n", StandardOpenOption.APPEND);
  }

  static boolean isInside(String path, String folder) {
    return (path + "/").startsWith(folder.endsWith("/") ? folder : folder + "/");
  }
}
