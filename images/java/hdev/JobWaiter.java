package hdev;

import java.io.IOException;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Cluster;
import org.apache.hadoop.mapreduce.JobID;

/** Follows jobs to their end and logs their counters, for a Java program that did not. */
public final class JobWaiter {
  private JobWaiter() {}

  /** Arguments: the jobs' ids. */
  public static void main(String[] ids) throws IOException, InterruptedException {
    JobConf settings = new JobConf();
    settings.set("mapreduce.client.output.filter", "NONE");
    Cluster cluster = new Cluster(settings);
    for (String id : ids) {
      cluster.getJob(JobID.forName(id)).monitorAndPrintJob();
    }
    System.exit(0);
  }
}
