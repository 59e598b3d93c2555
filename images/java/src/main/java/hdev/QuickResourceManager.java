package hdev;

import java.security.KeyPair;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsResponse;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.ClientRMService;
import org.apache.hadoop.yarn.server.resourcemanager.NMLivelinessMonitor;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.PromptScheduler;
import org.apache.hadoop.yarn.server.webproxy.ProxyCA;

/**
 * Starts Hadoop's resourcemanager without the seconds that it spends on an RSA key for HTTPS to
 * application masters, unless that is turned on or the key would be stored for recovery.
 */
public final class QuickResourceManager extends ResourceManager {
  public static void main(String[] arguments) {
    Daemons.run(ResourceManager.class, arguments, QuickResourceManager::new, manager -> {
      YarnConfiguration settings = new YarnConfiguration();
      manager.init(settings);
      if (settings.get(YarnConfiguration.RM_APPLICATION_HTTPS_POLICY).equals("NONE")
          && !settings.getBoolean(YarnConfiguration.RECOVERY_ENABLED, false)) {
        Internals.set(manager.getRMContext().getProxyCAManager(), "proxyCA", new Unused());
      }
      long silence = settings.getLong("yarn.hdev.node-silence-ms", 0);
      if (silence > 0) {
        giveUpNodesAfter(silence, Internals.get(manager, "nmLivelinessMonitor"));
      }
    });
  }

  /** By a clock that leaves out the machine's sleep, in which every node is silent. */
  private static void giveUpNodesAfter(long silence, NMLivelinessMonitor monitor) {
    Internals.set(monitor, "clock", AwakeClock.started());
    Internals.set(monitor, "expireInterval", silence);
    Internals.set(monitor, "monitorInterval", silence / 10);
  }

  @Override
  protected ResourceScheduler createScheduler() {
    ResourceScheduler chosen = super.createScheduler();
    return chosen.getClass() == CapacityScheduler.class
        ? ReflectionUtils.newInstance(PromptScheduler.class, getConfig()) : chosen;
  }

  /** The job that warms the cluster up is in no list, so that nobody waits for it or takes it for their own. */
  @Override
  protected ClientRMService createClientRMService() {
    return new ClientRMService(rmContext, scheduler, rmAppManager, applicationACLsManager, queueACLsManager,
        rmContext.getRMDelegationTokenSecretManager()) {
      @Override
      public GetApplicationsResponse getApplications(GetApplicationsRequest request) throws YarnException {
        return GetApplicationsResponse.newInstance(super.getApplications(request).getApplicationList().stream()
            .filter(application -> !application.getApplicationTags().contains(WarmUp.NAME)).toList());
      }
    };
  }

  private static final class Unused extends ProxyCA {
    @Override
    public void init() {}

    @Override
    public KeyPair getCaKeyPair() {
      return new KeyPair(null, null);
    }
  }
}
