package hdev;

import java.io.IOException;
import java.net.URL;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.streaming.LeanJob;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileControllerFactory;

/**
 * A tiny job after the cluster's start, so that the first real one finds each daemon's classes loaded
 * and a master waiting. Its files and its log are then removed.
 */
final class WarmUp {
  static final String NAME = "hdev-warm-up";
  /** A real job waits no longer for it. */
  private static final int PATIENCE_SECONDS = 15;

  static void run(Configuration settings) throws InterruptedException {
    Path folder = new Path(settings.get(MRJobConfig.MR_AM_STAGING_DIR), NAME);
    CountDownLatch ended = new CountDownLatch(1);
    new Daemon(() -> {
      try {
        FileSystem hdfs = FileSystem.get(settings);
        hdfs.delete(folder, true); // A stop may have cut the last one short.
        LeanJob job = new LeanJob();
        ToolRunner.run(new Configuration(settings), job, arguments(folder, settings));
        ended.countDown();
        hdfs.delete(folder, true);
        Path logs = new LogAggregationFileControllerFactory(settings).getFileControllerForWrite()
            .getRemoteAppLogDir(job.application(), "hadoop");
        awaitFile(hdfs, logs);
        hdfs.delete(logs, true);
        new URL("http://resourcemanager:8088/ws/v1/cluster/info").openStream().close(); // This starts YARN's pages.
      } catch (Exception onlySpeedIsLost) {
        ended.countDown();
      }
    }).start();
    ended.await(PATIENCE_SECONDS, TimeUnit.SECONDS);
  }

  private static String[] arguments(Path folder, Configuration settings) {
    return new String[] {
        "-D", "mapreduce.job.name=" + NAME,
        "-D", "mapreduce.job.tags=" + NAME,
        "-D", "yarn.app.mapreduce.am.staging-dir=" + folder,
        "-D", "mapreduce.job.ubertask.enable=true",
        "-D", "hdev.side-by-side=true",
        "-D", "yarn.app.mapreduce.am.resource.mb=" + settings.get(MRJobConfig.MAP_MEMORY_MB),
        "-D", "yarn.app.mapreduce.am.env=JAVA_HOME=/opt/hadoop/resident",
        // Files of the image: YARN refuses one whose time differs between two containers.
        "-D", "mapreduce.job.cache.files=file:///opt/hadoop/etc/opens.args",
        "-input", "file:///opt/hadoop/etc/fast.args",
        "-output", folder + "/output", "-mapper", "/bin/cat", "-reducer", "/bin/cat"};
  }

  private static void awaitFile(FileSystem hdfs, Path logs) throws IOException, InterruptedException {
    for (int look = 0; look < 2 * PATIENCE_SECONDS; look++) {
      Thread.sleep(500);
      if (hdfs.listStatus(logs, file -> !file.getName().endsWith(".tmp")).length > 0) {
        return;
      }
    }
  }
}
