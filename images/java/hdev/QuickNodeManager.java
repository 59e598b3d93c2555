package hdev;

import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.util.ExitUtil;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.hadoop.util.StringUtils;
import org.apache.hadoop.yarn.YarnUncaughtExceptionHandler;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.Context;
import org.apache.hadoop.yarn.server.nodemanager.LocalDirsHandlerService;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.nodemanager.ResourceView;
import org.apache.hadoop.yarn.server.nodemanager.webapp.WebServer;
import org.apache.hadoop.yarn.server.security.ApplicationACLsManager;
import org.apache.hadoop.yarn.webapp.WebApp;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.slf4j.LoggerFactory;

/** Hadoop's nodemanager, with web pages that start at their first visit. They would take half of its start. */
public final class QuickNodeManager extends NodeManager {
  public static void main(String[] arguments) {
    StringUtils.startupShutdownMessage(NodeManager.class, arguments, LoggerFactory.getLogger(NodeManager.class));
    try {
      Thread.setDefaultUncaughtExceptionHandler(new YarnUncaughtExceptionHandler());
      QuickNodeManager manager = new QuickNodeManager();
      ShutdownHookManager.get().addShutdownHook(manager::stop, SHUTDOWN_HOOK_PRIORITY);
      Internals.set(manager, "shouldExitOnShutdownEvent", true);
      manager.init(new YarnConfiguration());
      manager.start();
    } catch (Throwable failure) {
      failure.printStackTrace();
      ExitUtil.terminate(1, failure);
    }
  }

  @Override
  protected WebServer createWebServer(
      Context node, ResourceView resources, ApplicationACLsManager access, LocalDirsHandlerService folders) {
    WebServer pages = super.createWebServer(node, resources, access, folders);
    if (YarnConfiguration.useHttps(getConfig())) {
      return pages;
    }
    return new WebServer(node, resources, access, folders) {
      private WaitingPort port;

      @Override
      protected void serviceStart() throws IOException {
        port = new WaitingPort(NetUtils.createSocketAddr(getConfig().get(YarnConfiguration.NM_WEBAPP_ADDRESS)),
            channel -> serve(pages, new Configuration(getConfig()), channel));
      }

      @Override
      public int getPort() {
        return port.number();
      }
    };
  }

  /** Hadoop insists on opening a port of its own, so the real one is added beside that. */
  private static void serve(WebServer pages, Configuration settings, ServerSocketChannel channel) throws Exception {
    settings.unset(YarnConfiguration.NM_BIND_HOST);
    settings.set(YarnConfiguration.NM_WEBAPP_ADDRESS, "127.0.0.1:0");
    pages.init(settings);
    pages.start();
    Server jetty = Internals.get(Internals.<WebApp>get(pages, "webApp").httpServer(), "webServer");
    HttpConnectionFactory http = jetty.getConnectors()[0].getConnectionFactory(HttpConnectionFactory.class);
    ServerConnector connector = new ServerConnector(jetty, new HttpConnectionFactory(http.getHttpConfiguration()));
    connector.open(channel);
    jetty.addConnector(connector);
    connector.start();
  }
}
