package hdev.hive;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.GetTableRequest;
import org.apache.hadoop.hive.metastore.api.NoSuchObjectException;
import org.apache.thrift.TException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drops from the catalogue, with no data, the tables of runs that have ended and the databases of ended tests. */
final class TemporaryObjects {
  private static final Logger LOG = LoggerFactory.getLogger(TemporaryObjects.class);
  // One file for each run, beside the metastore's database, so that a restart forgets none.
  private static final Path NOTES = Path.of("/data/tables-of-runs");
  private static final Set<String> TEST_USERS = new HashSet<>();
  private static HiveMetaStoreClient metastore;
  private static FileSystem hdfs;

  private TemporaryObjects() {}

  static synchronized void start(HiveConf conf) throws IOException, TException {
    Files.createDirectories(NOTES);
    metastore = new HiveMetaStoreClient(conf);
    hdfs = FileSystem.get(conf);
    metastore.getAllDatabases().stream().map(name -> name.replace('_', '-'))
        .filter(user -> user.matches(GuardedHdfs.TEST_USER)).forEach(TEST_USERS::add);
  }

  /** Returns the database of a test's user, and makes that database in the test's home folder if need be. */
  static synchronized Optional<String> databaseOf(String user) throws IOException, TException {
    if (user == null || !user.matches(GuardedHdfs.TEST_USER) || !hdfs.exists(homeOf(user))) {
      return Optional.empty();
    }
    String name = user.replace('-', '_');
    if (metastore.getDatabases(name).isEmpty()) {
      metastore.createDatabase(new Database(name, "Of one test", homeOf(user) + "/warehouse", null));
    }
    TEST_USERS.add(user);
    return Optional.of(name);
  }

  /** An empty `partition` stands for the table itself. */
  static void note(ClientFolder client, String database, String table, String partition, String location)
      throws IOException {
    String line = String.join("\t", database, table, partition, location) + "\n";
    Files.writeString(NOTES.resolve(client.name()), line, StandardOpenOption.CREATE, StandardOpenOption.APPEND,
        StandardOpenOption.SYNC);
  }

  static synchronized void sweep() throws IOException {
    ClientFolder.removeAbandoned();
    try (Stream<Path> notes = Files.list(NOTES)) {
      for (Path note : notes.filter(path -> !Files.exists(ClientFolder.ALL.resolve(path.getFileName()))).toList()) {
        Files.readAllLines(note).stream().map(line -> line.split("\t", 4)).filter(fields -> fields.length == 4)
            .forEach(fields -> drop(fields[0], fields[1], fields[2], fields[3]));
        Files.delete(note);
      }
    }
  }

  /** Asks HDFS, and so is not for the start of a session. */
  static void sweepTests() throws IOException {
    for (String user : testUsers()) {
      if (!hdfs.exists(homeOf(user))) {
        dropDatabaseOf(user);
      }
    }
  }

  private static synchronized List<String> testUsers() {
    return List.copyOf(TEST_USERS);
  }

  private static synchronized void dropDatabaseOf(String user) {
    TEST_USERS.remove(user);
    try {
      metastore.dropDatabase(user.replace('-', '_'), false, true, true);
    } catch (TException failure) {
      LOG.warn("The database of {} stays: {}", user, failure.toString());
    }
  }

  /** Drops the table or the partition, unless someone has given it another location meanwhile. */
  private static void drop(String database, String table, String partition, String location) {
    try {
      if (partition.isEmpty()) {
        if (location.equals(metastore.getTable(new GetTableRequest(database, table)).getSd().getLocation())) {
          metastore.dropTable(database, table, false, true);
        }
      } else if (location.equals(metastore.getPartition(database, table, partition).getSd().getLocation())) {
        metastore.dropPartition(database, table, partition, false);
      }
    } catch (NoSuchObjectException droppedByTheScript) {
      return;
    } catch (TException failure) {
      LOG.warn("The table {}.{} stays: {}", database, table, failure.toString());
    }
  }

  private static org.apache.hadoop.fs.Path homeOf(String user) {
    return hdfs.makeQualified(new org.apache.hadoop.fs.Path("/user", user));
  }
}
