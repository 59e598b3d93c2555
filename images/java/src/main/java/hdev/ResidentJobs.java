package hdev;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.ResourceMgrDelegate;
import org.apache.hadoop.mapred.YARNRunner;
import org.apache.hadoop.mapred.YarnClientProtocolProvider;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;

/** Hadoop's own job client for a step of `hdev run`, which looks more often while the job is about to end. */
public final class ResidentJobs extends YarnClientProtocolProvider {
  private static final int MOST_QUICK_LOOKS = 50;
  private static final int QUICK_MILLISECONDS = 3;

  @Override
  public ClientProtocol create(Configuration job) {
    if (!"resident".equals(job.get("hdev.client"))
        || !MRConfig.YARN_FRAMEWORK_NAME.equals(job.get(MRConfig.FRAMEWORK_NAME))) {
      return null;
    }
    return new YARNRunner(job, new ResourceMgrDelegate(ParsedSettings.forYarn(job))) {
      private int quickLooks;
      private JobStatus last;

      @Override
      public JobStatus getJobStatus(JobID id) throws IOException, InterruptedException {
        if (last == null || !last.isJobComplete() || !last.getJobID().equals(id)) {
          last = super.getJobStatus(id);
        }
        while (last != null && !last.isJobComplete() && last.getReduceProgress() == 1
            && quickLooks++ < MOST_QUICK_LOOKS) {
          Thread.sleep(QUICK_MILLISECONDS);
          last = super.getJobStatus(id);
        }
        return last;
      }
    };
  }
}
