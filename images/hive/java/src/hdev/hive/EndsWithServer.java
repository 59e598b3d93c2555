package hdev.hive;

import java.io.IOException;
import java.nio.channels.FileChannel;
import org.apache.tez.dag.api.TezException;
import org.apache.tez.dag.history.DAGHistoryEvent;
import org.apache.tez.dag.history.logging.HistoryLoggingService;

/**
 * Ends a Tez ApplicationMaster when Hive's server has died, and has so released its lock. The class of the history
 * service is the one setting by which Tez runs other code in its ApplicationMaster.
 */
public final class EndsWithServer extends HistoryLoggingService {
  public EndsWithServer() {
    super(EndsWithServer.class.getName());
  }

  @Override
  protected void serviceStart() {
    Thread watcher = new Thread(this::awaitDeath, "ends with Hive's server");
    watcher.setDaemon(true);
    watcher.start();
  }

  private void awaitDeath() {
    try {
      try (FileChannel lock = FileChannel.open(ClientFolder.SHARED.resolve("server.lock"))) {
        lock.lock(0, Long.MAX_VALUE, true);
      }
      appContext.getAppMaster().shutdownTezAM("Hive's server has ended");
    } catch (IOException | TezException failure) {
      throw new IllegalStateException(failure);
    }
  }

  @Override
  public void handle(DAGHistoryEvent event) {
    // The cluster has nothing that would show Tez's history.
  }
}
