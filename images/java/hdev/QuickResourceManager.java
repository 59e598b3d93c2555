package hdev;

import java.security.KeyPair;
import org.apache.hadoop.util.ExitUtil;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.hadoop.util.StringUtils;
import org.apache.hadoop.yarn.YarnUncaughtExceptionHandler;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.webproxy.ProxyCA;
import org.slf4j.LoggerFactory;

/**
 * Starts Hadoop's resourcemanager without the seconds that it spends on an RSA key for HTTPS to
 * application masters, unless that is turned on or the key would be stored for recovery.
 */
public final class QuickResourceManager {
  public static void main(String[] arguments) {
    StringUtils.startupShutdownMessage(ResourceManager.class, arguments, LoggerFactory.getLogger(ResourceManager.class));
    try {
      Thread.setDefaultUncaughtExceptionHandler(new YarnUncaughtExceptionHandler());
      YarnConfiguration settings = new YarnConfiguration();
      ResourceManager manager = new ResourceManager();
      ShutdownHookManager.get().addShutdownHook(manager::stop, ResourceManager.SHUTDOWN_HOOK_PRIORITY);
      manager.init(settings);
      if (settings.get(YarnConfiguration.RM_APPLICATION_HTTPS_POLICY).equals("NONE")
          && !settings.getBoolean(YarnConfiguration.RECOVERY_ENABLED, false)) {
        Internals.set(manager.getRMContext().getProxyCAManager(), "proxyCA", new Unused());
      }
      manager.start();
    } catch (Throwable failure) {
      failure.printStackTrace();
      ExitUtil.terminate(1, failure);
    }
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
