package hdev;

import java.util.Arrays;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.ServicePlugin;

/**
 * A namenode refuses the calls of its first milliseconds, and a datanode that is refused sleeps for five seconds.
 * This ends that sleep, after which Hadoop's own loop asks again.
 */
public final class PromptHandshake implements ServicePlugin {
  private static final int MOST_LOOKS = 300;

  @Override
  public void start(Object daemon) {
    new Daemon(() -> {
      try {
        for (int looks = 0; looks < MOST_LOOKS && !((DataNode) daemon).isDatanodeFullyStarted(); looks++) {
          Thread.getAllStackTraces().forEach(PromptHandshake::wakeIfRefused);
          Thread.sleep(100);
        }
      } catch (InterruptedException stopped) {
        // Only speed is lost.
      }
    }).start();
  }

  private static void wakeIfRefused(Thread thread, StackTraceElement[] frames) {
    if (Arrays.stream(frames).map(StackTraceElement::getMethodName).toList()
        .containsAll(Arrays.asList("retrieveNamespaceInfo", "sleepAndLogInterrupts"))) {
      thread.interrupt();
    }
  }

  @Override
  public void stop() {}

  @Override
  public void close() {}
}
