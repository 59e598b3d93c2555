package hdev;

import java.io.IOException;
import java.nio.file.Paths;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;

/**
 * Runs after a Java program. It waits for the jobs that the program did not wait for, fails unless all succeeded, and
 * puts the result in its place. An export compiles this file.
 */
public final class JobWaiter {
  private JobWaiter() {}

  /** Arguments: the journal, and the output that the program was given. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    JobDriver.quietenHadoop();
    JobConf settings = new JobConf();
    JobJournal journal = new JobJournal(Paths.get(arguments[0]));
    Set<String> ended = new HashSet<>();
    journal.entries("ended").forEach(job -> ended.add(job[1]));
    Set<String> written = new HashSet<>();
    for (String[] job : journal.entries("submitted")) {
      if (!ended.contains(job[1])) {
        WatchedJobs.await(journal, job[1], settings);
      }
      if (!job[2].isEmpty()) {
        written.add(new Path(job[2]).toUri().getPath());
      }
    }
    for (String[] job : journal.entries("ended")) {
      require(job[2].equals("SUCCEEDED"), job[1] + " ended as " + job[2] + ". " + job[3]);
    }
    require(journal.entries("local").isEmpty(), "The program ran a job in local mode, and not on YARN.");

    ResultFolder result = new ResultFolder(new Path(arguments[1]), written, settings);
    String moved = result.settle();
    JobJournal.tell("moved", moved);
    require(result.exists(), "The program wrote nothing to its output.");
    System.exit(0);
  }

  private static void require(boolean holds, String complaint) {
    if (!holds) {
      if (JobJournal.MARK == null) { // `hdev run` says more, from the journal.
        System.err.println(complaint);
      }
      System.exit(1);
    }
  }
}
