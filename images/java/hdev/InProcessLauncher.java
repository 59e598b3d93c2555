// In Hadoop's package, to reach a task's clean-up.
package org.apache.hadoop.mapred;

import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.v2.api.records.JobId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.job.event.JobCounterUpdateEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptContainerLaunchedEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptDiagnosticsUpdateEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncher;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncherEvent;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerRemoteLaunchEvent;
import org.apache.hadoop.service.AbstractService;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.StringUtils;
import org.apache.hadoop.yarn.event.Event;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs tasks one at a time in the master's JVM ("uber mode"), where a task may need several attempts.
 * Hadoop's own launcher kills an attempt by an interrupt, which Streaming takes for the script's end,
 * and then gives the reducer that part of the output.
 */
public final class InProcessLauncher extends AbstractService implements ContainerLauncher {
  private static final Logger LOG = LoggerFactory.getLogger(InProcessLauncher.class);

  private final AppContext context;
  private final JobId job;
  private final TaskUmbilicalProtocol umbilical;
  private final byte[] spillKey;
  private final Set<File> shipped = Set.of(new File(".").listFiles());
  /** The attempts that wait or run, in order. A kill removes one. */
  private final Map<TaskAttemptId, Task> wanted = new LinkedHashMap<>();
  /** One attempt of each map, which ran to its end undisturbed. */
  private final Map<TaskID, Task> wholeMaps = new HashMap<>();
  private final int maps;

  public InProcessLauncher(AppContext context, JobId job, TaskUmbilicalProtocol umbilical, byte[] spillKey) {
    super("InProcessLauncher");
    this.context = context;
    this.job = job;
    this.umbilical = umbilical;
    this.spillKey = spillKey;
    maps = context.getJob(job).getTotalMaps();
  }

  @Override
  protected void serviceStart() {
    new Daemon(() -> {
      try {
        while (true) {
          Map.Entry<TaskAttemptId, Task> next = awaitRunnable();
          supervise(next.getKey(), next.getValue());
        }
      } catch (InterruptedException unexpected) {
        throw new IllegalStateException(unexpected);
      }
    }).start();
  }

  @Override
  public synchronized void handle(ContainerLauncherEvent event) {
    if (event instanceof ContainerRemoteLaunchEvent launch) {
      wanted.put(event.getTaskAttemptID(), launch.getRemoteTask());
      notifyAll();
    } else if (event.getType() == EventType.CONTAINER_REMOTE_CLEANUP) {
      wanted.remove(event.getTaskAttemptID());
      send(new TaskAttemptEvent(event.getTaskAttemptID(), TaskAttemptEventType.TA_CONTAINER_CLEANED));
    }
  }

  /** Hadoop launches the reducer of such a job at once, so it is held back here. */
  private synchronized Map.Entry<TaskAttemptId, Task> awaitRunnable() throws InterruptedException {
    while (true) {
      for (Map.Entry<TaskAttemptId, Task> entry : wanted.entrySet()) {
        if (entry.getValue().isMapTask() || wholeMaps.size() == maps) {
          return Map.entry(entry.getKey(), entry.getValue());
        }
      }
      wait();
    }
  }

  private synchronized boolean isWanted(TaskAttemptId id) {
    return wanted.containsKey(id);
  }

  private void supervise(TaskAttemptId id, Task task) throws InterruptedException {
    send(new TaskAttemptContainerLaunchedEvent(id, -1));
    count(JobCounter.TOTAL_LAUNCHED_UBERTASKS);
    count(task.isMapTask() ? JobCounter.NUM_UBER_SUBMAPS : JobCounter.NUM_UBER_SUBREDUCES);
    CompletableFuture<Throwable> outcome = new CompletableFuture<>();
    Thread runner = new Thread(() -> outcome.complete(failureOf(task)), task.getTaskID().toString());
    runner.setDaemon(true);
    runner.setContextClassLoader(getConfig().getClassLoader());
    runner.start();
    while (runner.isAlive()) {
      if (!isWanted(id)) {
        endScripts(); // Again each time, since the attempt may not have started its script yet.
      }
      runner.join(50);
    }
    Throwable failure = outcome.join();
    if (failure != null) {
      clearAfterFailure(task);
    }
    report(id, task, failure);
    removeNewFiles();
  }

  private synchronized void report(TaskAttemptId id, Task task, Throwable failure) {
    if (wanted.remove(id) == null) {
      return; // It was killed, so its output may be cut short even if nothing failed.
    }
    if (failure != null) {
      LOG.warn("{} failed", id, failure);
      count(JobCounter.NUM_FAILED_UBERTASKS);
      send(new TaskAttemptDiagnosticsUpdateEvent(id, StringUtils.stringifyException(failure)));
    } else if (task.isMapTask()) {
      wholeMaps.put(task.getTaskID().getTaskID(), task);
    }
    // This fails an attempt that has not said that it is done.
    send(new TaskAttemptEvent(id, TaskAttemptEventType.TA_CONTAINER_COMPLETED));
  }

  /** Runs the task. Null if it succeeds. */
  private Throwable failureOf(Task task) {
    try {
      JobConf settings = new JobConf(getConfig());
      settings.setStrings(MRConfig.LOCAL_DIR, StringUtils.getTrimmedStrings(System.getenv("LOCAL_DIRS")));
      settings.setBoolean("mapreduce.task.uberized", true);
      // A folder for each attempt.
      settings.setClass(MRConfig.TASK_LOCAL_OUTPUT_CLASS, YarnOutputFiles.class, MapOutputFile.class);
      task.localizeConfiguration(settings);
      task.setEncryptedSpillKey(spillKey);
      YarnChild.setEncryptedSpillKeyIfRequired(task);
      if (task instanceof ReduceTask reduce) {
        Map<TaskAttemptID, MapOutputFile> outputs = new HashMap<>();
        wholeMaps.values().forEach(map -> outputs.put(map.getTaskID(), map.getMapOutputFile()));
        reduce.setLocalMapFiles(outputs);
      }
      task.setConf(settings);
      task.run(settings, umbilical);
      return null;
    } catch (Throwable failure) {
      return failure;
    }
  }

  private void clearAfterFailure(Task task) {
    endScripts();
    // A map that fails leaves this thread behind, and with it the sort buffer.
    Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("SpillThread")).forEach(Thread::interrupt);
    try {
      task.taskCleanup(umbilical);
    } catch (IOException | RuntimeException failure) {
      LOG.info("The output of {} stays until the job ends", task.getTaskID(), failure);
    }
  }

  /** As YARN ends a container. The first signal lets hdev's wrapper clear up, and not blame its script. */
  private static void endScripts() {
    List<ProcessHandle> all = ProcessHandle.current().descendants().toList();
    for (ProcessHandle child : ProcessHandle.current().children().toList()) {
      child.destroy();
      child.onExit().completeOnTimeout(child, 1, TimeUnit.SECONDS).join();
    }
    all.forEach(ProcessHandle::destroyForcibly);
  }

  /** All tasks share the master's folder. */
  private void removeNewFiles() {
    for (File file : new File(".").listFiles()) {
      if (!shipped.contains(file)) {
        FileUtil.fullyDelete(file);
      }
    }
  }

  private void count(JobCounter counter) {
    JobCounterUpdateEvent update = new JobCounterUpdateEvent(job);
    update.addCounterUpdate(counter, 1);
    send(update);
  }

  private void send(Event<?> event) {
    context.getEventHandler().handle(event);
  }
}
