// In Hadoop's package, to reach the master's own shutdown hook.
package org.apache.hadoop.mapreduce.v2.app;

import hdev.AwakeClock;
import hdev.LostAttempts;
import hdev.PagesOnDemand;
import hdev.TaskListener;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.ipc.CallerContext;
import org.apache.hadoop.mapred.InProcessLauncher;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskUmbilicalProtocol;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.app.client.ClientService;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncher;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncherEvent;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncherImpl;
import org.apache.hadoop.mapreduce.v2.app.rm.preemption.AMPreemptionPolicy;
import org.apache.hadoop.mapreduce.v2.util.MRWebAppUtil;
import org.apache.hadoop.service.AbstractService;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.service.ServiceOperations;
import org.apache.hadoop.util.ExitUtil;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.hadoop.yarn.YarnUncaughtExceptionHandler;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.AsyncDispatcher;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;

/** The fast profile's application master: Hadoop's, with hdev's parts in the places that it leaves for them. */
public final class JobMaster extends MRAppMaster {
  private final AwakeClock awake = AwakeClock.started();

  private JobMaster(ContainerId container) {
    super(container.getApplicationAttemptId(), container, System.getenv("NM_HOST"),
        Integer.parseInt(System.getenv("NM_PORT")), Integer.parseInt(System.getenv("NM_HTTP_PORT")),
        Long.parseLong(System.getenv("APP_SUBMIT_TIME_ENV")));
  }

  /** Named in the master's JVM options, so the arguments are the rest of Hadoop's command. */
  public static void main(String[] ignored) {
    try {
      Thread.setDefaultUncaughtExceptionHandler(new YarnUncaughtExceptionHandler());
      JobMaster master = new JobMaster(ContainerId.fromString(System.getenv("CONTAINER_ID")));
      CallerContext.setCurrent(new CallerContext.Builder("mr_appmaster_" + master.getAttemptID()).build());
      ShutdownHookManager.get().addShutdownHook(new MRAppMasterShutdownHook(master), SHUTDOWN_HOOK_PRIORITY);
      JobConf job = new JobConf(new YarnConfiguration());
      job.addResource(new Path(MRJobConfig.JOB_CONF_FILE));
      job.set(MRJobConfig.USER_NAME, System.getenv("USER"));
      if (job.getMaxMapTaskFailuresPercent() > 0) {
        // A reducer in this JVM waits for every map's output.
        job.setBoolean(MRJobConfig.JOB_UBERTASK_ENABLE, false);
      }
      if (job.getBoolean(MRJobConfig.JOB_UBERTASK_ENABLE, false)) {
        // Only the master that ran a map in its own JVM knows where the output is.
        job.setBoolean(MRJobConfig.MR_AM_JOB_RECOVERY_ENABLE, false);
      }
      MRWebAppUtil.initialize(job);
      initAndStartAppMaster(master, job, System.getenv("USER"));
    } catch (Throwable failure) {
      failure.printStackTrace();
      ExitUtil.terminate(1, failure);
    }
  }

  @Override
  protected Dispatcher createDispatcher() {
    LostAttempts lost = new LostAttempts(this::getContext, awake);
    return new AsyncDispatcher() {
      @Override
      @SuppressWarnings("rawtypes")
      protected void dispatch(Event event) {
        super.dispatch(lost.excuse(event));
      }
    };
  }

  @Override
  protected TaskAttemptListener createTaskAttemptListener(AppContext context, AMPreemptionPolicy preemption) {
    return new TaskListener(context, jobTokenSecretManager, getRMHeartbeatHandler(), preemption, spillKey(), awake);
  }

  @Override
  protected ContainerLauncher createContainerLauncher(AppContext context) {
    return new LauncherChoice();
  }

  @Override
  protected ClientService createClientService(AppContext context) {
    return PagesOnDemand.suits(getConfig()) ? new PagesOnDemand(context) : super.createClientService(context);
  }

  /** Hadoop stays for five seconds. The history is written by now, so a late client is sent to the history server. */
  @Override
  protected void serviceStop() throws Exception {
    super.serviceStop();
    if (getClientService() instanceof PagesOnDemand pages
        && getConfig().get(MRJobConfig.MR_JOB_END_NOTIFICATION_URL) == null) {
      CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS).execute(() -> {
        if (!pages.wereVisited()) {
          System.exit(0);
        }
      });
    }
  }

  /** Hadoop ends the JVM only for its own main class. */
  @Override
  public void shutDownJob() {
    super.shutDownJob();
    System.exit(0);
  }

  private byte[] spillKey() {
    try {
      return (byte[]) FieldUtils.readField(this, "encryptedSpillKey", true);
    } catch (IllegalAccessException refused) {
      throw new IllegalStateException(refused);
    }
  }

  /** Whether tasks run in this JVM is decided after the launcher is made, and before it starts. */
  private final class LauncherChoice extends AbstractService implements ContainerLauncher {
    private ContainerLauncher chosen;

    LauncherChoice() {
      super("LauncherChoice");
    }

    @Override
    protected void serviceStart() {
      chosen = getContext().getJob(getJobId()).isUber()
          ? new InProcessLauncher(getContext(), getJobId(), (TaskUmbilicalProtocol) taskAttemptListener, spillKey())
          : new ContainerLauncherImpl(getContext());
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
