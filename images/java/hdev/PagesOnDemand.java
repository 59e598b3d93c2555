package hdev;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.http.HttpConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.client.MRClientService;
import org.apache.hadoop.mapreduce.v2.app.webapp.AMWebApp;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.yarn.webapp.WebApp;
import org.apache.hadoop.yarn.webapp.WebApps;
import org.eclipse.jetty.server.ServerConnector;
import org.slf4j.LoggerFactory;

/**
 * Starts the master's web pages at their first visit, since they cost as much as a small job. The
 * port is open from the start, so the visitor waits in its queue until Jetty takes it over.
 */
public final class PagesOnDemand extends MRClientService {
  private final AppContext context;
  private ServerSocketChannel port;
  private Thread starter;
  private volatile boolean visited;

  public PagesOnDemand(AppContext context) {
    super(context);
    this.context = context;
  }

  public static boolean suits(Configuration job) {
    return !job.getBoolean(MRJobConfig.MR_AM_WEBAPP_HTTPS_ENABLED, false)
        && job.get(MRJobConfig.MR_AM_WEBAPP_PORT_RANGE, "").isEmpty();
  }

  public boolean wereVisited() {
    return visited;
  }

  @Override
  public int getHttpPort() {
    return port.socket().getLocalPort();
  }

  @Override
  protected void serviceStart() throws Exception {
    Configuration job = getConfig();
    // Hadoop starts its RPC server and then its pages in one method. This look-up lies between the two.
    setConfig(new Configuration(job) {
      @Override
      public boolean getBoolean(String name, boolean otherwise) {
        if (name.equals(MRJobConfig.MR_AM_WEBAPP_HTTPS_ENABLED)) {
          throw new RpcStarted();
        }
        return super.getBoolean(name, otherwise);
      }
    });
    try {
      super.serviceStart();
      throw new IllegalStateException("Hadoop no longer starts its pages where hdev expects");
    } catch (RpcStarted expected) {
      setConfig(job);
    }
    port = ServerSocketChannel.open().bind(new InetSocketAddress(0));
    starter = new Daemon(this::serveFromFirstVisit);
    starter.start();
  }

  /** A job may end before the pages that someone waits for have started. */
  @Override
  protected void serviceStop() throws Exception {
    if (visited && starter.isAlive()) {
      starter.join();
      Thread.sleep(5000);
    }
    if (!visited && starter != null) {
      starter.interrupt();
      starter.join();
      port.close();
    }
    super.serviceStop();
  }

  private void serveFromFirstVisit() {
    try {
      awaitVisitor();
      if (Thread.interrupted()) {
        return;
      }
      visited = true;
      WebApp pages = WebApps.$for("mapreduce", AppContext.class, context, "ws")
          .withHttpPolicy(getConfig(), HttpConfig.Policy.HTTP_ONLY).build(new AMWebApp());
      Internals.<List<ServerConnector>>get(pages.httpServer(), "listeners").get(0).open(port);
      pages.httpServer().start();
    } catch (Exception failure) {
      LoggerFactory.getLogger(PagesOnDemand.class).error("The web pages did not start", failure);
    }
  }

  private void awaitVisitor() throws IOException {
    try (Selector selector = Selector.open()) {
      port.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
      selector.select();
    }
    port.configureBlocking(true);
  }

  /** An Error, because Hadoop would log an Exception as a failure. */
  private static final class RpcStarted extends Error {}
}
