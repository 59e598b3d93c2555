// In Hadoop's package, to reach the master's own shutdown hook.
package org.apache.hadoop.mapreduce.v2.app;

import hdev.AttemptLabels;
import hdev.AwakeClock;
import hdev.Internals;
import hdev.Lanes;
import hdev.LostAttempts;
import hdev.NoMetrics;
import hdev.PagesOnDemand;
import hdev.QuickHistory;
import hdev.SharedJvmJob;
import hdev.SharedJvmTask;
import hdev.TaskCounters;
import hdev.TaskListener;
import java.io.IOException;
import java.nio.file.Paths;
import java.security.PrivilegedExceptionAction;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.ipc.CallerContext;
import org.apache.hadoop.mapred.InProcessLauncher;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskUmbilicalProtocol;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryEvent;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryEventHandler;
import org.apache.hadoop.mapreduce.v2.app.client.ClientService;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.job.JobStateInternal;
import org.apache.hadoop.mapreduce.v2.app.job.impl.JobImpl;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncher;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncherEvent;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncherImpl;
import org.apache.hadoop.mapreduce.v2.app.rm.ContainerAllocator;
import org.apache.hadoop.mapreduce.v2.app.rm.preemption.AMPreemptionPolicy;
import org.apache.hadoop.mapreduce.v2.util.MRWebAppUtil;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.service.AbstractService;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.service.ServiceOperations;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.hadoop.yarn.YarnUncaughtExceptionHandler;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.AsyncDispatcher;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.log4j.LogManager;
import org.slf4j.LoggerFactory;

/** The fast profile's application master: Hadoop's, with hdev's parts in the places that it leaves for them. */
public final class JobMaster extends MRAppMaster {
  /** Set by `hdev run` along with uber mode, for a job that is known to fit it. */
  private static final String SIDE_BY_SIDE = "hdev.side-by-side";
  private static final int HADOOPS_ATTEMPTS = 4;
  private static final AwakeClock AWAKE = AwakeClock.started();

  private final ContainerId container;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private Lanes lanes;
  private SharedJvmTask.JobClasses jobClasses;
  private InProcessLauncher inProcess;

  /** The master that this process's variables describe. */
  public JobMaster() {
    this(ContainerId.fromString(System.getenv("CONTAINER_ID")));
  }

  private JobMaster(ContainerId container) {
    super(container.getApplicationAttemptId(), container, System.getenv("NM_HOST"), port("NM_PORT"),
        port("NM_HTTP_PORT"), Long.parseLong(System.getenv("APP_SUBMIT_TIME_ENV")));
    this.container = container;
  }

  /** Named in the master's JVM options, so the arguments are the rest of Hadoop's command. */
  public static void main(String[] ignored) {
    try {
      prepareJvm();
      JobMaster master = new JobMaster();
      ShutdownHookManager.get().addShutdownHook(master::stopForSignal, SHUTDOWN_HOOK_PRIORITY);
      master.runJob(new JobConf(new YarnConfiguration()));
      master.answerLateClients();
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  public static void prepareJvm() {
    Thread.setDefaultUncaughtExceptionHandler(new YarnUncaughtExceptionHandler());
    DefaultMetricsSystem.setInstance(new NoMetrics());
    AttemptLabels.install();
    // At a signal, Hadoop closes its log and then writes to it, of which log4j would complain on stderr.
    Internals.set(LogManager.getLoggerRepository(), "emittedNoAppenderWarning", true);
  }

  /** Adds the job's file to those settings, and returns once YARN has been told how the job ended. */
  public void runJob(JobConf job) throws IOException, InterruptedException {
    CallerContext.setCurrent(new CallerContext.Builder("mr_appmaster_" + getAttemptID()).build());
    job.addResource(new Path(MRJobConfig.JOB_CONF_FILE));
    job.set(MRJobConfig.USER_NAME, System.getenv("USER"));
    if (SharedJvmJob.isOffered(job)) {
      placeJavaTasks(job);
    }
    if (job.getMaxMapTaskFailuresPercent() > 0 || job.getMaxReduceTaskFailuresPercent() > 0) {
      // With one attempt, a task that fails once would be left out of a job that then succeeds.
      job.setInt("hdev.attempts", HADOOPS_ATTEMPTS);
    }
    if (job.getMaxMapTaskFailuresPercent() > 0) {
      // A reducer in this JVM waits for every map's output.
      job.setBoolean(MRJobConfig.JOB_UBERTASK_ENABLE, false);
    }
    if (job.getBoolean(MRJobConfig.JOB_UBERTASK_ENABLE, false)) {
      // Only the master that ran a map in its own JVM knows where the output is.
      job.setBoolean(MRJobConfig.MR_AM_JOB_RECOVERY_ENABLE, false);
    }
    MRWebAppUtil.initialize(job);
    initAndStartAppMaster(this, job, System.getenv("USER"));
    ended.join();
  }

  private void placeJavaTasks(JobConf job) throws IOException {
    Optional<String> obstacle = SharedJvmJob.obstacle(job, Paths.get(""), container);
    if (obstacle.isPresent()) {
      LoggerFactory.getLogger(JobMaster.class).info("The tasks get containers, because {}", obstacle.get());
      SharedJvmJob.decline(job);
    } else {
      SharedJvmJob.accept(job);
      SharedJvmTask.beginJob(job);
      jobClasses = new SharedJvmTask.JobClasses();
      job.setClassLoader(jobClasses); // The committer may be the job's own.
    }
  }

  /** Hadoop stays for five seconds. The history is written by now, so a later client is sent to the history server. */
  public void answerLateClients() throws InterruptedException {
    Thread.sleep(hadVisitors() ? 5000 : 1000);
    getClientService().stop();
  }

  public void stopForSignal() {
    if (!ended.isDone()) { // Hadoop's hook also aborts the output of a job that has ended.
      new MRAppMasterShutdownHook(this).run();
    }
  }

  /** Frees what Hadoop leaves to the JVM's end. True if the JVM can take another job. */
  public boolean release() throws IOException, InterruptedException {
    IOUtils.closeStream(jobClasses);
    Internals.<ExecutorService>get(this, "logSyncer").shutdownNow();
    Internals.<ExecutorService>get(job(), "executor").shutdownNow();
    FileSystem files = currentUser.doAs((PrivilegedExceptionAction<FileSystem>) () -> FileSystem.get(getConfig()));
    if (files instanceof DistributedFileSystem hdfs) {
      hdfs.getClient().getLeaseRenewer().interruptAndJoin();
    }
    FileSystem.closeAllForUGI(currentUser);
    boolean ranToItsEnd = state() == JobStateInternal.SUCCEEDED || state() == JobStateInternal.FAILED;
    // The pages' libraries keep their state in static fields, and so does Hadoop's launcher of containers.
    return ranToItsEnd && !hadVisitors() && inProcess != null && inProcess.endedCleanly();
  }

  /** Hadoop's own ends the JVM, five seconds later. */
  @Override
  public void shutDownJob() {
    try {
      if (getConfig().get(MRJobConfig.MR_JOB_END_NOTIFICATION_URL) != null) {
        super.shutDownJob();
      } else {
        isLastAMRetry |= state() != JobStateInternal.REBOOT;
        notifyIsLastAMRetry(isLastAMRetry);
        stop();
      }
      ended.complete(null);
    } catch (Throwable failure) {
      ended.completeExceptionally(failure);
    }
  }

  @Override
  public void notifyIsLastAMRetry(boolean isLast) {
    super.notifyIsLastAMRetry(isLast);
    if (lanes != null) {
      lanes.setShouldUnregister(isLast);
    }
  }

  @Override
  protected Dispatcher createDispatcher() {
    LostAttempts lost = new LostAttempts(this::getContext, AWAKE);
    return new AsyncDispatcher() {
      @Override
      @SuppressWarnings("rawtypes")
      protected void dispatch(Event event) {
        super.dispatch(lost.excuse(inProcess == null ? event : TaskCounters.onlyTrue(event, getConfig())));
      }
    };
  }

  @Override
  protected TaskAttemptListener createTaskAttemptListener(AppContext context, AMPreemptionPolicy preemption) {
    return new TaskListener(context, jobTokenSecretManager, getRMHeartbeatHandler(), preemption, spillKey(), AWAKE);
  }

  @Override
  protected ContainerAllocator createContainerAllocator(ClientService client, AppContext context) {
    if (!getConfig().getBoolean(SIDE_BY_SIDE, false)) {
      return super.createContainerAllocator(client, context);
    }
    lanes = new Lanes(client, context, System.getenv("NM_HOST"), port("NM_PORT"), port("NM_HTTP_PORT"), container);
    return lanes;
  }

  @Override
  protected EventHandler<JobHistoryEvent> createJobHistoryHandler(AppContext context) {
    JobHistoryEventHandler history = new QuickHistory(context, getStartCount());
    Internals.set(this, "jobHistoryEventHandler", history);
    return history;
  }

  @Override
  protected ContainerLauncher createContainerLauncher(AppContext context) {
    return new LauncherChoice();
  }

  @Override
  protected ClientService createClientService(AppContext context) {
    return PagesOnDemand.suits(getConfig()) ? new PagesOnDemand(context) : super.createClientService(context);
  }

  public boolean hadVisitors() {
    return !(getClientService() instanceof PagesOnDemand pages) || pages.wereVisited();
  }

  private Job job() {
    return getContext().getJob(getJobId());
  }

  private JobStateInternal state() {
    return ((JobImpl) job()).getInternalState();
  }

  private byte[] spillKey() {
    return Internals.get(this, "encryptedSpillKey");
  }

  private static int port(String variable) {
    return Integer.parseInt(System.getenv(variable));
  }

  /** Whether tasks run in this JVM is decided after the launcher is made, and before it starts. */
  private final class LauncherChoice extends AbstractService implements ContainerLauncher {
    private ContainerLauncher chosen;

    LauncherChoice() {
      super("LauncherChoice");
    }

    @Override
    protected void serviceStart() {
      if (lanes != null || job().isUber()) {
        chosen = inProcess = new InProcessLauncher(getContext(), job(), (TaskUmbilicalProtocol) taskAttemptListener,
            spillKey(), lanes == null ? tasks -> 1 : lanes::request);
      } else {
        chosen = new ContainerLauncherImpl(getContext());
      }
      if (lanes != null) {
        lanes.onGrant(inProcess::fillLanes);
      }
      ((Service) chosen).init(getConfig());
      ((Service) chosen).start();
    }

    @Override
    public void handle(ContainerLauncherEvent event) {
      chosen.handle(event);
    }

    @Override
    protected void serviceStop() {
      ServiceOperations.stop((Service) chosen);
    }
  }
}
