package hdev;

import java.io.IOException;
import org.apache.hadoop.mapred.FileOutputCommitter;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptContext;

/**
 * Commits a task's output without asking the application master, where no other attempt can exist.
 * A task that asks usually does so before the master is ready to answer, and then sleeps a second.
 */
public final class SoleAttemptCommitter extends FileOutputCommitter {
  @Override
  public boolean needsTaskCommit(TaskAttemptContext context) throws IOException {
    boolean needed = super.needsTaskCommit(context);
    if (needed && isSoleAttempt(context.getJobConf())) {
      commitTask(context);
      return false;
    }
    return needed;
  }

  private static boolean isSoleAttempt(JobConf job) {
    return job.getMaxMapAttempts() == 1 && job.getMaxReduceAttempts() == 1 && !job.getSpeculativeExecution();
  }
}
