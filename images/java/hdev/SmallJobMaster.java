// In Hadoop's package, to reach the master's own shutdown hook.
package org.apache.hadoop.mapreduce.v2.app;

import java.net.ServerSocket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.ipc.CallerContext;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.app.client.ClientService;
import org.apache.hadoop.mapreduce.v2.app.client.MRClientService;
import org.apache.hadoop.mapreduce.v2.util.MRWebAppUtil;
import org.apache.hadoop.thirdparty.com.google.common.util.concurrent.Uninterruptibles;
import org.apache.hadoop.util.ExitUtil;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.hadoop.yarn.YarnUncaughtExceptionHandler;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Hadoop's application master with two of its waits changed: the master's web pages start only once
 * the job has run for three seconds, and the master stays for one second after the job, not five.
 */
public final class SmallJobMaster extends MRAppMaster {
  private SmallJobMaster(ContainerId container) {
    super(container.getApplicationAttemptId(), container, System.getenv("NM_HOST"),
        Integer.parseInt(System.getenv("NM_PORT")), Integer.parseInt(System.getenv("NM_HTTP_PORT")),
        Long.parseLong(System.getenv("APP_SUBMIT_TIME_ENV")));
  }

  /** Named last in the master's JVM options, so the arguments are the rest of Hadoop's command. */
  public static void main(String[] ignored) {
    try {
      Thread.setDefaultUncaughtExceptionHandler(new YarnUncaughtExceptionHandler());
      SmallJobMaster master = new SmallJobMaster(ContainerId.fromString(System.getenv("CONTAINER_ID")));
      CallerContext.setCurrent(new CallerContext.Builder("mr_appmaster_" + master.getAttemptID()).build());
      ShutdownHookManager.get().addShutdownHook(new MRAppMasterShutdownHook(master), SHUTDOWN_HOOK_PRIORITY);
      JobConf job = new JobConf(new YarnConfiguration());
      job.addResource(new Path(MRJobConfig.JOB_CONF_FILE));
      job.set(MRJobConfig.USER_NAME, System.getenv("USER"));
      MRWebAppUtil.initialize(job);
      initAndStartAppMaster(master, job, System.getenv("USER"));
    } catch (Throwable failure) {
      failure.printStackTrace();
      ExitUtil.terminate(1, failure);
    }
  }

  @Override
  protected ClientService createClientService(AppContext context) {
    return new PagesInBackground(context);
  }

  @Override
  protected void serviceStop() throws Exception {
    super.serviceStop();
    // The history is written by now, so a client that comes later is sent to the history server.
    CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS).execute(() -> System.exit(0));
  }

  private static final class PagesInBackground extends MRClientService {
    private int port;

    PagesInBackground(AppContext context) {
      super(context);
    }

    @Override
    protected void serviceStart() throws Exception {
      try (ServerSocket free = new ServerSocket(0)) {
        port = free.getLocalPort();
      }
      getConfig().set(MRJobConfig.MR_AM_WEBAPP_PORT_RANGE, port + "-" + port);
      FutureTask<Void> start = new FutureTask<>(() -> {
        super.serviceStart();
        return null;
      });
      new Thread(start, "web pages").start();
      while (getBindAddress() == null && !start.isDone()) {
        Thread.sleep(1);
      }
      if (start.isDone()) {
        start.get();
      }
    }

    /** Hadoop starts its RPC server and its pages in one method. This look-up lies between the two. */
    @Override
    protected void setConfig(Configuration settings) {
      super.setConfig(new Configuration(settings) {
        @Override
        public boolean getBoolean(String name, boolean otherwise) {
          if (name.equals(MRJobConfig.MR_AM_WEBAPP_HTTPS_ENABLED)) {
            Uninterruptibles.sleepUninterruptibly(3, TimeUnit.SECONDS);
          }
          return super.getBoolean(name, otherwise);
        }
      });
    }

    @Override
    public int getHttpPort() {
      return port;
    }
  }
}
