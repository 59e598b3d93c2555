// In Hadoop's package, as the attempts that it runs are.
package org.apache.hadoop.mapred;

import hdev.SharedJvmJob;
import java.io.File;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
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

/** Runs tasks in the master's JVM ("uber mode"): side by side, with any number of reducers, and of attempts. */
public final class InProcessLauncher extends AbstractService implements ContainerLauncher {
  private static final Logger LOG = LoggerFactory.getLogger(InProcessLauncher.class);
  private static final long STOP_MILLISECONDS = 2000;

  private final AppContext context;
  private final Job job;
  private final int maps;
  private final TaskUmbilicalProtocol umbilical;
  private final byte[] spillKey;
  private final IntUnaryOperator lanes;
  private final Set<File> shipped = Set.of(new File(".").listFiles());
  private final Map<TaskAttemptId, Task> waitingMaps = new LinkedHashMap<>();
  private final Map<TaskAttemptId, Task> waitingReducers = new LinkedHashMap<>();
  /** A kill removes an attempt from here at once. It keeps its lane until its thread has ended. */
  private final Set<TaskAttemptId> running = new HashSet<>();
  private int busyLanes;
  /** For each map, the output of one attempt that ran to its end undisturbed. */
  private final Map<TaskAttemptID, MapOutputFile> wholeMaps = new TreeMap<>();
  private boolean sawError;

  /** `lanes` is told how many tasks could run, and says how many may. */
  public InProcessLauncher(
      AppContext context, Job job, TaskUmbilicalProtocol umbilical, byte[] spillKey, IntUnaryOperator lanes) {
    super("InProcessLauncher");
    this.context = context;
    this.job = job;
    this.umbilical = umbilical;
    this.spillKey = spillKey;
    this.lanes = lanes;
    maps = job.getTotalMaps();
  }

  @Override
  public synchronized void handle(ContainerLauncherEvent event) {
    TaskAttemptId id = event.getTaskAttemptID();
    if (event instanceof ContainerRemoteLaunchEvent launch) {
      (launch.getRemoteTask().isMapTask() ? waitingMaps : waitingReducers).put(id, launch.getRemoteTask());
    } else if (event.getType() == EventType.CONTAINER_REMOTE_CLEANUP) {
      waitingMaps.remove(id);
      waitingReducers.remove(id);
      running.remove(id);
      send(new TaskAttemptEvent(id, TaskAttemptEventType.TA_CONTAINER_CLEANED));
    }
    fillLanes();
  }

  /** Hadoop launches the reducers of such a job at once, so they are held back here. */
  public synchronized void fillLanes() {
    boolean mapsAreWhole = wholeMaps.size() == maps;
    int open = lanes.applyAsInt(busyLanes + waitingMaps.size() + (mapsAreWhole ? waitingReducers.size() : 0));
    while (busyLanes < open && !isInState(STATE.STOPPED)) {
      Map<TaskAttemptId, Task> waiting = waitingMaps.isEmpty() && mapsAreWhole ? waitingReducers : waitingMaps;
      if (waiting.isEmpty()) {
        return;
      }
      TaskAttemptId id = waiting.keySet().iterator().next();
      Task task = waiting.remove(id);
      task.setEncryptedSpillKey(spillKey);
      InProcessAttempt attempt =
          new InProcessAttempt(task, getConfig(), umbilical, task.isMapTask() ? Map.of() : new TreeMap<>(wholeMaps));
      running.add(id);
      busyLanes++;
      new Daemon(() -> supervise(id, task, attempt)).start();
    }
  }

  /** True after the job, if no thread is left and none met an error of the JVM's. */
  public synchronized boolean endedCleanly() {
    return busyLanes == 0 && !sawError;
  }

  @Override
  protected synchronized void serviceStop() throws InterruptedException {
    running.clear();
    for (long waited = 0; busyLanes > 0 && waited < STOP_MILLISECONDS; waited += 5) {
      wait(5);
    }
  }

  private synchronized boolean isRunning(TaskAttemptId id) {
    return running.contains(id);
  }

  private void supervise(TaskAttemptId id, Task task, InProcessAttempt attempt) {
    try {
      send(new TaskAttemptContainerLaunchedEvent(id, -1));
      count(JobCounter.TOTAL_LAUNCHED_UBERTASKS);
      count(task.isMapTask() ? JobCounter.NUM_UBER_SUBMAPS : JobCounter.NUM_UBER_SUBREDUCES);
      // Until the master has heard of the launch, it would drop the attempt's reports, and its counters with them.
      while (isRunning(id) && job.getTask(id.getTaskId()).getAttempt(id).getState() == TaskAttemptState.STARTING) {
        Thread.sleep(1);
      }
      finish(id, task, attempt, isRunning(id) ? attempt.run(() -> isRunning(id)) : null);
    } catch (InterruptedException unexpected) {
      throw new IllegalStateException(unexpected);
    }
  }

  private synchronized void finish(TaskAttemptId id, Task task, InProcessAttempt attempt, Throwable failure) {
    sawError |= failure instanceof Error;
    // The output of an attempt that was killed may be cut short even if nothing failed.
    if (running.remove(id)) {
      if (failure != null) {
        LOG.warn("{} failed", id, failure);
        count(JobCounter.NUM_FAILED_UBERTASKS);
        String asInContainer = SharedJvmJob.isOffered(getConfig()) ? "Error: " : "";
        send(new TaskAttemptDiagnosticsUpdateEvent(id, asInContainer + StringUtils.stringifyException(failure)));
      } else if (task.isMapTask()) {
        wholeMaps.put(new TaskAttemptID(task.getTaskID().getTaskID(), 0), attempt.output());
      }
      // This fails an attempt that has not said that it is done.
      send(new TaskAttemptEvent(id, TaskAttemptEventType.TA_CONTAINER_COMPLETED));
    }
    if (--busyLanes == 0) {
      removeNewFiles();
    }
    fillLanes();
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
    JobCounterUpdateEvent update = new JobCounterUpdateEvent(job.getID());
    update.addCounterUpdate(counter, 1);
    send(update);
  }

  private void send(Event<?> event) {
    context.getEventHandler().handle(event);
  }
}
