package hdev;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.client.ClientService;
import org.apache.hadoop.mapreduce.v2.app.local.LocalContainerAllocator;
import org.apache.hadoop.mapreduce.v2.util.MRApps;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.util.RackResolver;

/**
 * Decides how many tasks run side by side in the master's JVM. Its own container pays for one. For more,
 * this holds empty containers on the same node, each half a task's size: two for each further task, and
 * one for the JVM. So a job takes what it would take in containers, and all jobs stay within the node's memory.
 */
public final class Lanes extends LocalContainerAllocator {
  /** Hadoop's heartbeat comes far more often, so that a change reaches YARN at once. */
  private static final long QUIET_NANOSECONDS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long EAGER_NANOSECONDS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final int MOST = Math.max(4, Runtime.getRuntime().availableProcessors());

  private final String node;
  private final Deque<ContainerId> held = new ArrayDeque<>();
  private volatile Runnable onGrant = () -> {};
  private int wanted;
  private int asked;
  private long changed;
  private long lastSent = System.nanoTime() - QUIET_NANOSECONDS;
  private ApplicationMasterProtocol yarn;

  public Lanes(ClientService client, AppContext context, String node, int port, int httpPort, ContainerId own) {
    super(client, context, node, port, httpPort, own);
    this.node = node;
  }

  public void onGrant(Runnable action) {
    onGrant = action;
  }

  /** Gives the number of tasks that may run now. No lane is given back while that many tasks are named here. */
  public int request(int tasks) {
    synchronized (held) {
      int more = tasks > 1 ? 2 * Math.min(tasks, MOST) - 1 : 0;
      if (more != wanted) {
        wanted = more;
        changed = System.nanoTime();
      }
      return Math.max(1, (Math.min(held.size(), wanted) + 1) / 2);
    }
  }

  @Override
  protected void serviceStart() throws Exception {
    MRApps.setupDistributedCacheLocal(getConfig());
    super.serviceStart();
  }

  @Override
  protected void serviceStop() throws Exception {
    super.serviceStop();
    if (yarn != null) {
      RPC.stopProxy(yarn);
    }
  }

  @Override
  protected synchronized void heartbeat() throws Exception {
    long now = System.nanoTime();
    boolean expectsNews;
    synchronized (held) {
      expectsNews = held.size() != wanted && now - changed < EAGER_NANOSECONDS;
    }
    if (expectsNews || now - lastSent >= QUIET_NANOSECONDS) {
      super.heartbeat();
      lastSent = now;
    }
  }

  /** Hadoop's heartbeat for such a job asks for nothing, and has no place to. */
  @Override
  protected ApplicationMasterProtocol createSchedulerProxy() {
    Configuration job = getConfig();
    setConfig(ParsedSettings.forYarn(job));
    yarn = super.createSchedulerProxy();
    setConfig(job);
    return new ApplicationMasterProtocol() {
      @Override
      public RegisterApplicationMasterResponse registerApplicationMaster(RegisterApplicationMasterRequest request)
          throws YarnException, IOException {
        return yarn.registerApplicationMaster(request);
      }

      @Override
      public FinishApplicationMasterResponse finishApplicationMaster(FinishApplicationMasterRequest request)
          throws YarnException, IOException {
        return yarn.finishApplicationMaster(request);
      }

      @Override
      public AllocateResponse allocate(AllocateRequest request) throws YarnException, IOException {
        addChanges(request);
        AllocateResponse response = yarn.allocate(request);
        take(response.getAllocatedContainers());
        return response;
      }
    };
  }

  private void addChanges(AllocateRequest request) {
    List<ContainerId> spare = new ArrayList<>();
    int missing;
    synchronized (held) {
      while (held.size() > wanted) {
        spare.add(held.pop());
      }
      missing = wanted - held.size();
    }
    request.setReleaseList(spare);
    if (missing != asked) {
      asked = missing;
      String rack = RackResolver.resolve(getConfig(), node).getNetworkLocation();
      request.setAskList(List.of(ask(node, true), ask(rack, false), ask(ResourceRequest.ANY, false)));
    }
  }

  /** YARN keeps to one node if the wider places are named, and not allowed. */
  private ResourceRequest ask(String place, boolean isAllowed) {
    int megabytes = getConfig().getInt(MRJobConfig.MR_AM_VMEM_MB, MRJobConfig.DEFAULT_MR_AM_VMEM_MB) / 2;
    Resource size = Resource.newInstance(megabytes, 1);
    return ResourceRequest.newInstance(Priority.newInstance(1), place, size, asked, isAllowed);
  }

  private void take(List<Container> granted) {
    if (granted.isEmpty()) {
      return;
    }
    synchronized (held) {
      granted.forEach(container -> held.push(container.getId()));
    }
    asked = Math.max(0, asked - granted.size());
    onGrant.run();
  }
}
