package hdev;

import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.fs.CommonConfigurationKeysPublic;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.jobhistory.Event;
import org.apache.hadoop.mapreduce.v2.app.JobMaster;
import org.apache.hadoop.mapreduce.v2.app.job.impl.JobImpl;
import org.apache.hadoop.mapreduce.v2.app.job.impl.TaskAttemptImpl;
import org.apache.hadoop.mapreduce.v2.app.job.impl.TaskImpl;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.hadoop.yarn.api.records.ContainerId;

/**
 * A JVM that is the master of one job after another, which saves each its start and its compiling.
 * YARN launches `hdev-master` in a container as ever. That sends its pid, is answered with this JVM's,
 * and waits for the word "done". Whatever is unusual ends this JVM, as it would end a job's own.
 */
public final class ResidentMaster {
  private static final int MOST_JOBS = 1000;
  private static final int MOST_THREADS = 250;
  /** A job that waits longer would have been quicker in a JVM of its own. */
  private static final int WAIT_MILLISECONDS = 1000;

  private final Door door;
  private final Semaphore vacancy = new Semaphore(1, true);
  private volatile Runnable onSignal = () -> {};
  private int jobs;

  private ResidentMaster(Door door) {
    this.door = door;
  }

  /** Arguments: the port, and `early` if a job is only now being submitted. */
  public static void main(String[] arguments) throws Exception {
    ResidentMaster resident = new ResidentMaster(Door.openOrExit(arguments[0]));
    Tenancy.prepareJvm(); // First, since the master labels the logs that this sets up.
    JobMaster.prepareJvm();
    UserGroupInformation.getLoginUser(); // Now, or it would keep the first job's tokens.
    ShutdownHookManager.get().addShutdownHook(() -> resident.onSignal.run(), JobMaster.SHUTDOWN_HOOK_PRIORITY);
    if (arguments.length > 1) {
      loadClassesOfAnyJob();
    }
    resident.door.serve(resident::serve);
    Runtime.getRuntime().halt(0);
  }

  private static void loadClassesOfAnyJob() throws ClassNotFoundException {
    JobConf settings = new JobConf();
    try (FileSystem hdfs = FileSystem.newInstance(settings)) {
      hdfs.getFileStatus(hdfs.getHomeDirectory());
      settings.writeXml(OutputStream.nullOutputStream());
    } catch (IOException onlySpeedIsLost) {
      // The job itself reports what is wrong with HDFS.
    }
    for (Class<?> type : List.of(JobImpl.class, TaskImpl.class, TaskAttemptImpl.class, Event.class)) {
      Class.forName(type.getName());
    }
  }

  private void serve(Socket socket) throws IOException, InterruptedException {
    BufferedReader fromContainer = new BufferedReader(new InputStreamReader(socket.getInputStream()));
    PrintStream toContainer = new PrintStream(socket.getOutputStream(), true);
    Map<String, String> variables = variablesOf(fromContainer.readLine());
    if (!needsContainers(variables) && vacancy.tryAcquire(WAIT_MILLISECONDS, TimeUnit.MILLISECONDS)) {
      toContainer.println(ProcessHandle.current().pid());
      AtomicBoolean isOver = new AtomicBoolean();
      new Daemon(() -> endWithContainer(fromContainer, isOver)).start();
      host(variables, () -> {
        isOver.set(true);
        toContainer.println("done");
      });
    }
  }

  /** Such a job would use this JVM up, since Hadoop's launcher of containers keeps static state. */
  private static boolean needsContainers(Map<String, String> variables) {
    Path folder = Path.of(variables.get("PWD"));
    if (!variables.containsKey(SharedJvmJob.VARIABLE)) {
      return false;
    }
    JobConf job = new JobConf(false);
    job.addResource(new org.apache.hadoop.fs.Path(folder.resolve(MRJobConfig.JOB_CONF_FILE).toUri()));
    return SharedJvmJob.obstacle(job, folder, ContainerId.fromString(variables.get("CONTAINER_ID"))).isPresent();
  }

  private static void endWithContainer(BufferedReader fromContainer, AtomicBoolean isOver) {
    try {
      fromContainer.read();
    } catch (IOException closed) {
      // That is the same news.
    }
    if (!isOver.get()) {
      Runtime.getRuntime().halt(1); // Each script's wrapper notices, and ends it.
    }
  }

  /** Runs a job, and gives up the vacancy if another may follow. */
  private void host(Map<String, String> variables, Runnable onEnd) {
    try {
      Tenancy tenancy = new Tenancy(variables);
      JobMaster master = ParsedSettings.withoutFiles(JobMaster::new); // Only a shutdown hook would read them.
      onSignal = () -> {
        tenancy.takeThisThreadsOutput();
        master.stopForSignal();
      };
      userWithTokens(variables).doAs((PrivilegedExceptionAction<Void>) () -> {
        master.runJob(baseSettings());
        return null;
      });
      onSignal = () -> {};
      onEnd.run();
      if (master.release() && tenancy.end() && ++jobs < MOST_JOBS && Thread.activeCount() < MOST_THREADS) {
        vacancy.release();
      } else {
        door.close();
      }
      master.answerLateClients();
      if (master.hadVisitors()) { // One may have come meanwhile.
        door.close();
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static JobConf baseSettings() {
    JobConf settings = new JobConf(false); // The file of a job from hdev has every default and site setting too.
    // Each job has connections of its own, whose threads would pile up for ten seconds.
    settings.setInt(CommonConfigurationKeysPublic.IPC_CLIENT_CONNECTION_MAXIDLETIME_KEY, 1000);
    return settings;
  }

  private static UserGroupInformation userWithTokens(Map<String, String> variables) throws IOException {
    Credentials tokens = new Credentials();
    Path file = Path.of(variables.get(UserGroupInformation.HADOOP_TOKEN_FILE_LOCATION));
    try (DataInputStream stored = new DataInputStream(Files.newInputStream(file))) {
      tokens.readTokenStorageStream(stored);
    }
    UserGroupInformation user = UserGroupInformation.createRemoteUser(variables.get("USER"));
    user.addCredentials(tokens);
    return user;
  }

  private static Map<String, String> variablesOf(String pid) throws IOException {
    Map<String, String> variables = new HashMap<>();
    for (String pair : Files.readString(Path.of("/proc/" + pid, "environ")).split("\0")) {
      String[] parts = pair.split("=", 2);
      variables.put(parts[0], parts[1]);
    }
    return variables;
  }
}
