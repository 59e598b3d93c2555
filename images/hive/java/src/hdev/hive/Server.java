package hdev.hive;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.MetastorePort;
import org.apache.hadoop.hive.ql.exec.tez.SharedSessions;
import org.apache.hive.service.cli.CLIService;
import org.apache.hive.service.cli.HiveSQLException;
import org.apache.hive.service.cli.OperationState;
import org.apache.hive.service.cli.SessionHandle;
import org.apache.hive.service.server.HiveServer2;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** HiveServer2 and the metastore in one JVM, since only one JVM can open an embedded Derby database. */
public final class Server {
  private static final Logger LOG = LoggerFactory.getLogger(Server.class);
  // While this file is fresh, hdev refuses to restart the cluster.
  private static final Path AT_WORK = Path.of("/task-logs/.at-work/a query of Hive");
  private static final long LOOK_MILLISECONDS = 400;
  private static final long HDFS_LOOK_MILLISECONDS = 50;
  private static final String WARM_UP = "SELECT n, count(*) FROM (SELECT explode(array('a', 'b')) n) t GROUP BY n";

  private Server() {}

  public static void main(String[] arguments) {
    try {
      serve();
    } catch (Throwable failure) {
      LOG.error("Hive has stopped", failure);
      Runtime.getRuntime().halt(1); // Hive's own threads would keep the container running.
    }
  }

  private static void serve() throws Exception {
    // Some of Hive's code makes a plain Configuration, which must name the guarded file systems too.
    Configuration.addDefaultResource("hive-site.xml");
    HiveConf.setLoadHiveServer2Config(true);
    HiveConf conf = new HiveConf();
    // After a function's System.exit, Hive's own shutdown would wait for that function.
    Runtime.getRuntime().addShutdownHook(new Thread(() -> Runtime.getRuntime().halt(1)));
    Refusal.listener = Causes::tell;
    awaitHdfs(conf);
    SharedSessions shared = conf.getBoolean("hdev.shares-sessions", false) ? SharedSessions.install(conf) : null;
    MetastorePort.open(conf);
    TemporaryObjects.start(conf);
    HiveServer2 server = new HiveServer2();
    server.init(conf);
    server.start();
    CLIService service = server.getServices().stream()
        .filter(CLIService.class::isInstance).map(CLIService.class::cast).findFirst().orElseThrow();
    if (shared != null) {
      new Thread(() -> warmUp(service, shared), "warm-up").start();
    }
    while (true) {
      Thread.sleep(LOOK_MILLISECONDS);
      try {
        markWork(service);
        TemporaryObjects.sweep();
        TemporaryObjects.sweepTests();
      } catch (IOException failure) { // The disk may be full, or HDFS away, for a while.
        LOG.warn("Hive's housekeeping failed: {}", failure.toString());
      }
    }
  }

  /** All containers start together, and Hive gives up if its first write fails. */
  private static void awaitHdfs(HiveConf conf) throws InterruptedException {
    while (true) {
      try {
        GuardedHdfs hdfs = (GuardedHdfs) FileSystem.get(conf);
        if (!hdfs.isInSafeMode() && hdfs.getStatus().getCapacity() > 0) {
          return;
        }
      } catch (IOException | IllegalArgumentException notYet) {
        LOG.debug("HDFS does not answer yet", notYet);
      }
      Thread.sleep(HDFS_LOOK_MILLISECONDS);
    }
  }

  private static void warmUp(CLIService service, SharedSessions shared) {
    try {
      SessionHandle session = service.openSession("hadoop", "", Map.of(SharedSessions.WARMING_UP, "true"));
      try {
        service.executeStatement(session, WARM_UP, Map.of());
      } finally {
        service.closeSession(session);
      }
    } catch (HiveSQLException failure) {
      LOG.warn("Hive's first query failed: {}", failure.toString());
    } finally {
      shared.endWarmUp();
    }
  }

  private static void markWork(CLIService service) throws IOException {
    boolean isAtWork = service.getSessionManager().getOperationManager().getOperations().stream()
        .filter(operation -> operation.getParentSession().getHiveConf().get(SharedSessions.WARMING_UP) == null)
        .anyMatch(operation -> operation.getStatus().getState() == OperationState.RUNNING);
    if (isAtWork) {
      Files.createDirectories(AT_WORK.getParent());
      Files.writeString(AT_WORK, "");
    }
  }
}
