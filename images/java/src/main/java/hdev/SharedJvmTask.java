package hdev;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapred.TaskUmbilicalProtocol;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.util.ReflectionUtils;
import org.slf4j.LoggerFactory;

/**
 * One attempt of a Java job's task in the ApplicationMaster's JVM, with its own copy of the job's classes and so of
 * their static fields. Whenever a container might give another result, this JVM ends. YARN then starts a second
 * ApplicationMaster, which runs the whole job in containers.
 */
public final class SharedJvmTask implements Closeable {
  private static final String LOGS = "mapreduce.map.env.HDEV_TASK_LOGS";
  private static final int MOST_PRINTED_BYTES = 1 << 20;
  private static final List<MemoryPoolMXBean> HEAP =
      ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == MemoryType.HEAP).toList();

  private final Configuration job;
  private final String attempt;
  private final JobClasses classes = new JobClasses();
  private final OutputStream log;
  private int printedBytes;

  /** A class loader for the job's jar. As in a container, Hadoop's own classes come first. */
  public static final class JobClasses extends URLClassLoader {
    public JobClasses() throws IOException {
      super(new URL[] {Path.of(SharedJvmJob.JAR).toRealPath().toUri().toURL()}, getSystemClassLoader());
    }

    /** Hadoop's caches would keep these classes for ever. */
    @Override
    public void close() throws IOException {
      Internals.<Map<Class<?>, ?>>get(ReflectionUtils.class, "CONSTRUCTOR_CACHE").keySet().removeIf(this::has);
      comparators().keySet().removeIf(this::has);
      super.close();
    }

    private boolean has(Class<?> type) {
      return type.getClassLoader() == this;
    }
  }

  public SharedJvmTask(Configuration job, String attempt) throws IOException {
    this.job = job;
    this.attempt = attempt;
    Instant now = Instant.now();
    String role = attempt.contains("_m_") ? "mapper" : "reducer";
    String name = String.format("%d.%06d.%s.%s.log", now.getEpochSecond(), now.getNano() / 1000, attempt, role);
    log = Files.newOutputStream(Path.of(job.get(LOGS), name));
    log.write('\n'); // The first line names a script's input.
  }

  /** Starts the count of the job's memory. What earlier jobs have left does not count. */
  public static void beginJob(Configuration job) {
    if (HEAP.stream().mapToLong(pool -> pool.getUsage().getUsed()).sum() > mostHeapBytes(job) / 2) {
      System.gc();
    }
    HEAP.forEach(MemoryPoolMXBean::resetPeakUsage);
  }

  /** All tasks together get half of what each would have in a container. */
  private static long mostHeapBytes(Configuration job) {
    return (long) (job.getInt(MRJobConfig.MR_AM_VMEM_MB, 0) * MRJobConfig.DEFAULT_HEAP_MEMORY_MB_RATIO / 2) << 20;
  }

  private static Map<Class<?>, WritableComparator> comparators() {
    return Internals.get(WritableComparator.class, "comparators");
  }

  /** Gives this thread, and the threads that it starts, the attempt's classes and its log. */
  public void enter(Configuration settings) {
    settings.setClassLoader(classes);
    Thread.currentThread().setContextClassLoader(classes);
    AttemptLabels.copyThisThread(new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
        printedBytes += length;
        if (printedBytes > MOST_PRINTED_BYTES) {
          leaveToContainers("it prints much");
        }
        log.write(bytes, offset, length);
      }
    });
  }

  /** Returns the line to the ApplicationMaster, on which the task can report its end only if nothing is in doubt. */
  public TaskUmbilicalProtocol watched(TaskUmbilicalProtocol master) {
    Class<TaskUmbilicalProtocol> type = TaskUmbilicalProtocol.class;
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, words) -> {
      if (method.getName().endsWith("Error")) {
        leaveToContainers("it reports " + List.of(words[0], words[1]));
      }
      requireNoDoubt();
      try {
        return method.invoke(master, words);
      } catch (InvocationTargetException thrown) {
        throw thrown.getCause();
      }
    }));
  }

  public void requireNoDoubt() {
    if (HEAP.stream().mapToLong(pool -> pool.getPeakUsage().getUsed()).sum() > mostHeapBytes(job)) {
      leaveToContainers("it needs much memory");
    }
    comparators().forEach((key, comparator) -> { // Each of Hadoop's own comparators is declared in its key's class.
      if (!(key.getClassLoader() instanceof JobClasses) && comparator.getClass().getEnclosingClass() != key) {
        leaveToContainers("it has replaced the comparator of " + key);
      }
    });
  }

  public void leaveToContainers(String reason) {
    LoggerFactory.getLogger(getClass()).warn("The job starts again in containers, because of {}: {}", attempt, reason);
    String ofJob = attempt.replaceFirst("_[mr]_.*", "_");
    for (File file : new File(job.get(LOGS)).listFiles((folder, name) -> name.contains(ofJob))) {
      file.delete();
    }
    Runtime.getRuntime().halt(1);
  }

  @Override
  public void close() throws IOException {
    try (classes) {
      log.close();
    }
  }
}
