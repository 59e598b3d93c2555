package hdev;

import java.lang.ref.Reference;
import java.util.AbstractSet;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.FileSystemCounter;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptContainerAssignedEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptStatusUpdateEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptStatusUpdateEvent.TaskAttemptStatus;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.util.ResourceCalculatorProcessTree;

/**
 * Hadoop takes a task for the whole JVM when it counts bytes, processor time and memory. For a task
 * in the master's JVM, the bytes are counted by its own threads, and the rest is left out.
 */
public final class TaskCounters {
  private static final Set<TaskCounter> OF_THE_JVM = Set.of(TaskCounter.GC_TIME_MILLIS, TaskCounter.CPU_MILLISECONDS,
      TaskCounter.COMMITTED_HEAP_BYTES, TaskCounter.PHYSICAL_MEMORY_BYTES, TaskCounter.VIRTUAL_MEMORY_BYTES);
  private static final Map<FileSystem.Statistics, OwnThreads> VIEWS = new IdentityHashMap<>();

  /** From now on, this thread and those that it starts see only their own use of file systems. */
  public static synchronized void startForThisThread() {
    for (FileSystem.Statistics statistics : FileSystem.getAllStatistics()) {
      VIEWS.computeIfAbsent(statistics, TaskCounters::installView).ofTask.set(new ArrayList<>());
    }
  }

  private static OwnThreads installView(FileSystem.Statistics statistics) {
    OwnThreads view = new OwnThreads();
    synchronized (statistics) {
      // When one of the earlier threads has ended, Hadoop would add its counts to those of every later task.
      Set<Reference<Thread>> earlier = Internals.get(statistics, "allData");
      if (earlier != null) {
        earlier.forEach(counts -> Internals.set(counts, "data", new FileSystem.Statistics.StatisticsData()));
      }
      Internals.set(statistics, "allData", view);
      statistics.reset();
    }
    return view;
  }

  /** The event to deliver in place of this one. */
  public static Event<?> onlyTrue(Event<?> event, Configuration job) {
    if (event instanceof TaskAttemptContainerAssignedEvent assigned) {
      // Hadoop gives such a task a container of size zero, and multiplies its time by that.
      int megabytes = job.getInt(MRJobConfig.MR_AM_VMEM_MB, MRJobConfig.DEFAULT_MR_AM_VMEM_MB);
      assigned.getContainer().setResource(Resource.newInstance(megabytes, 1));
    }
    if (!(event instanceof TaskAttemptStatusUpdateEvent update)) {
      return event;
    }
    TaskAttemptStatus status = update.getTaskAttemptStatusRef().getAndSet(null);
    Counters kept = new Counters() {
      /** The master looks these up, and that would bring them back as zeros. */
      @Override
      public synchronized Counter findCounter(Enum<?> key) {
        return OF_THE_JVM.contains(key) ? null : super.findCounter(key);
      }
    };
    for (CounterGroup group : status.counters) {
      for (Counter counter : group) {
        if (isTrue(group.getName(), counter.getName())) {
          kept.findCounter(group.getName(), counter.getName()).setValue(counter.getValue());
        }
      }
    }
    status.counters = kept;
    return new TaskAttemptStatusUpdateEvent(update.getTaskAttemptID(), new AtomicReference<>(status));
  }

  private static boolean isTrue(String group, String name) {
    if (group.equals(FileSystemCounter.class.getName())) {
      return name.startsWith("HDFS_"); // A task in a container uses its local disk differently.
    }
    return !group.equals(TaskCounter.class.getName()) || !OF_THE_JVM.contains(TaskCounter.valueOf(name));
  }

  /** Stands in for the set of each thread's counts, which Hadoop sums under a lock. */
  private static final class OwnThreads extends AbstractSet<Reference<Thread>> {
    final InheritableThreadLocal<List<Reference<Thread>>> ofTask = new InheritableThreadLocal<>();

    @Override
    public boolean add(Reference<Thread> counts) {
      counts.clear(); // Else Hadoop would add them to everyone's once the thread has ended.
      return ofTask.get() != null && ofTask.get().add(counts);
    }

    @Override
    public Iterator<Reference<Thread>> iterator() {
      return own().iterator();
    }

    @Override
    public int size() {
      return own().size();
    }

    private List<Reference<Thread>> own() {
      List<Reference<Thread>> own = ofTask.get();
      return own == null ? List.of() : own;
    }
  }

  /** Measures nothing, where Hadoop would read all of /proc several times for each task. */
  public static final class NoProcesses extends ResourceCalculatorProcessTree {
    public NoProcesses(String root) {
      super(root);
    }

    @Override
    public void updateProcessTree() {}

    @Override
    public String getProcessTreeDump() {
      return "";
    }

    @Override
    public boolean checkPidPgrpidForMatch() {
      return true;
    }
  }
}
