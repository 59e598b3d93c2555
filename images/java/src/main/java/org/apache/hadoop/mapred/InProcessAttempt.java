// In Hadoop's package, to reach a task's clean-up.
package org.apache.hadoop.mapred;

import hdev.AttemptLabels;
import hdev.SharedJvmJob;
import hdev.SharedJvmTask;
import hdev.TaskCounters;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.util.StringUtils;
import org.slf4j.LoggerFactory;

/**
 * One attempt of a task, in a thread of the master. Hadoop's own launcher kills such an attempt by an
 * interrupt, which Streaming takes for the script's end, and then gives the reducer that part of the output.
 */
final class InProcessAttempt {
  /** A task's own code cannot be killed. If it goes on for this many looks after a kill, the JVM ends. */
  private static final int LOOKS_AFTER_KILL = 60;

  private final Task task;
  private final Configuration job;
  private final TaskUmbilicalProtocol umbilical;
  private final Map<TaskAttemptID, MapOutputFile> mapOutputs;
  private MapOutputFile output;
  /** Null unless the job has classes of its own. */
  private volatile SharedJvmTask ownClasses;

  InProcessAttempt(
      Task task, Configuration job, TaskUmbilicalProtocol umbilical, Map<TaskAttemptID, MapOutputFile> mapOutputs) {
    this.task = task;
    this.job = job;
    this.umbilical = umbilical;
    this.mapOutputs = mapOutputs;
  }

  /** Null if it succeeds. Its scripts are ended as soon as it is no longer wanted. */
  Throwable run(BooleanSupplier isWanted) throws InterruptedException {
    CompletableFuture<Throwable> outcome = new CompletableFuture<>();
    Thread runner = new Thread(() -> outcome.complete(failure()), task.getTaskID().toString());
    runner.setDaemon(true);
    runner.setContextClassLoader(job.getClassLoader());
    runner.start();
    for (int looksAfterKill = 0; runner.isAlive(); runner.join(50)) {
      if (!isWanted.getAsBoolean()) {
        endScripts(); // Again each time, since the attempt may not have started its script yet.
        if (ownClasses != null && ++looksAfterKill > LOOKS_AFTER_KILL) {
          ownClasses.leaveToContainers("it goes on after a kill");
        }
      }
      if (ownClasses != null) {
        ownClasses.requireNoDoubt();
      }
    }
    if (outcome.join() != null) {
      clearAfterFailure();
    }
    IOUtils.closeStream(ownClasses);
    return outcome.join();
  }

  /** Of a map that has succeeded, in a job with reducers. */
  MapOutputFile output() {
    return output;
  }

  private Throwable failure() {
    try {
      AttemptLabels.labelThisThread(task.getTaskID().toString());
      TaskCounters.startForThisThread();
      JobConf settings = settings();
      if (SharedJvmJob.isOffered(job)) {
        ownClasses = new SharedJvmTask(job, task.getTaskID().toString());
        ownClasses.enter(settings);
      }
      task.localizeConfiguration(settings);
      YarnChild.setEncryptedSpillKeyIfRequired(task);
      if (task instanceof ReduceTask reduce) {
        reduce.setLocalMapFiles(mapOutputs);
      }
      task.setConf(settings);
      task.run(settings, ownClasses == null ? umbilical : ownClasses.watched(umbilical));
      if (task.isMapTask() && settings.getNumReduceTasks() > 0) {
        output = new Written(task.getMapOutputFile().getOutputFile());
      }
      return null;
    } catch (Throwable failure) {
      if (ownClasses != null && ExceptionUtils.indexOfType(failure, Error.class) >= 0) {
        ownClasses.leaveToContainers(failure.toString());
      }
      return failure;
    }
  }

  private JobConf settings() {
    JobConf settings = new JobConf(job);
    settings.setStrings(MRConfig.LOCAL_DIR, StringUtils.getTrimmedStrings(System.getenv("LOCAL_DIRS")));
    settings.setBoolean("mapreduce.task.uberized", true);
    // A folder for each attempt.
    settings.setClass(MRConfig.TASK_LOCAL_OUTPUT_CLASS, YarnOutputFiles.class, MapOutputFile.class);
    settings.set(MRConfig.RESOURCE_CALCULATOR_PROCESS_TREE, TaskCounters.NoProcesses.class.getName());
    settings.set(MRConfig.SHUFFLE_CONSUMER_PLUGIN, CountingShuffle.Direct.class.getName());
    settings.set(MRJobConfig.MAP_OUTPUT_COLLECTOR_CLASS_ATTR, GroupingCollector.class.getName());
    return settings;
  }

  private void clearAfterFailure() {
    endScripts();
    task.setTaskDone(); // This ends the thread that reports its progress.
    try {
      task.taskCleanup(umbilical);
    } catch (IOException | RuntimeException failure) {
      LoggerFactory.getLogger(getClass()).info("The output of {} stays until the job ends", task.getTaskID(), failure);
    }
  }

  /** As YARN ends a container. The first signal lets hdev's wrapper clear up, and not blame its script. */
  private void endScripts() {
    for (ProcessHandle script : ProcessHandle.current().children().filter(this::isOwn).toList()) {
      List<ProcessHandle> descendants = script.descendants().toList();
      script.destroy();
      script.onExit().completeOnTimeout(script, 15, TimeUnit.SECONDS).join().destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private boolean isOwn(ProcessHandle child) {
    try {
      return Files.readString(java.nio.file.Path.of("/proc/" + child.pid(), "environ"), StandardCharsets.ISO_8859_1)
          .contains("mapreduce_task_attempt_id=" + task.getTaskID() + "\0");
    } catch (IOException ended) {
      return false;
    }
  }

  /** Only the path. A task's own would keep its copy of the job's settings, for each of thousands of maps. */
  private static final class Written extends MROutputFiles {
    private final Path file;

    Written(Path file) {
      this.file = file;
    }

    @Override
    public Path getOutputFile() {
      return file;
    }
  }
}
