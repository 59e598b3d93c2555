package hdev;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer;

/** Starts Hadoop's history server once HDFS answers. It would sleep ten seconds after each refusal. */
public final class QuickJobHistoryServer {
  public static void main(String[] arguments) throws InterruptedException {
    Configuration settings = new Configuration();
    while (!hdfsAnswers(settings)) {
      Thread.sleep(50);
    }
    JobHistoryServer.main(arguments);
  }

  private static boolean hdfsAnswers(Configuration settings) {
    try {
      return FileSystem.get(settings).exists(new Path("/"));
    } catch (IOException starting) {
      return false;
    }
  }
}
