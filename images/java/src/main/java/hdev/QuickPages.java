package hdev;

import com.google.inject.servlet.GuiceFilter;
import com.sun.jersey.api.core.ClassNamesResourceConfig;
import com.sun.jersey.api.core.PackagesResourceConfig;
import com.sun.jersey.spi.container.servlet.ServletContainer;
import java.io.IOException;
import javax.servlet.FilterChain;
import javax.servlet.FilterConfig;
import javax.servlet.ServletException;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServletRequest;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.server.namenode.web.resources.NamenodeWebHdfsMethods;
import org.apache.hadoop.hdfs.web.resources.ExceptionHandler;
import org.apache.hadoop.hdfs.web.resources.UserProvider;
import org.apache.hadoop.http.FilterContainer;
import org.apache.hadoop.http.FilterInitializer;
import org.apache.hadoop.http.HttpServer2;
import org.eclipse.jetty.servlet.ServletHandler;
import org.eclipse.jetty.servlet.ServletHolder;
import org.eclipse.jetty.util.component.LifeCycle;

/** Shortens the start of the NameNode's and the ResourceManager's web servers, just before each starts. */
public final class QuickPages extends FilterInitializer {
  private static final String ROLE = System.getenv().getOrDefault("HDEV_ROLE", "");
  private static final String WEBHDFS_CLASSES = String.join(";",
      NamenodeWebHdfsMethods.class.getName(), UserProvider.class.getName(), ExceptionHandler.class.getName());

  @Override
  public void initFilter(FilterContainer container, Configuration settings) {
    ServletHandler pages = ((HttpServer2) container).getWebAppContext().getServletHandler();
    ((HttpServer2) container).getWebAppContext().addLifeCycleListener(new LifeCycle.Listener() {
      @Override
      public void lifeCycleStarting(LifeCycle event) {
        if (ROLE.equals("resourcemanager")) {
          pages.getFilter("guice").setFilter(new AtFirstVisit());
        } else if (ROLE.equals("namenode")) {
          nameClassesOfWebHdfs(pages);
        }
      }
    });
  }

  /** To find these classes, Jersey would unpack HDFS's jars. Its description of the API, in WADL, is left out. */
  private static void nameClassesOfWebHdfs(ServletHandler pages) {
    for (ServletHolder servlet : pages.getServlets()) {
      String packages = servlet.getInitParameter(PackagesResourceConfig.PROPERTY_PACKAGES);
      if (packages != null && packages.contains(NamenodeWebHdfsMethods.class.getPackageName())) {
        servlet.setInitParameter(ServletContainer.RESOURCE_CONFIG_CLASS, ClassNamesResourceConfig.class.getName());
        servlet.setInitParameter(ClassNamesResourceConfig.PROPERTY_CLASSNAMES, WEBHDFS_CLASSES);
        servlet.setInitParameter(PackagesResourceConfig.FEATURE_DISABLE_WADL, "true");
      }
    }
  }

  /** Starts YARN's pages and REST API at their first visit. `up` and `run` ask only for /jmx, which needs neither. */
  private static final class AtFirstVisit implements javax.servlet.Filter {
    private FilterConfig config;
    private GuiceFilter started;

    @Override
    public void init(FilterConfig given) {
      config = given;
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
        throws IOException, ServletException {
      if (((HttpServletRequest) request).getRequestURI().equals("/jmx")) {
        chain.doFilter(request, response);
      } else {
        pages().doFilter(request, response, chain);
      }
    }

    private synchronized GuiceFilter pages() throws ServletException {
      if (started == null) {
        GuiceFilter starting = new GuiceFilter();
        starting.init(config);
        started = starting;
      }
      return started;
    }

    @Override
    public void destroy() {}
  }
}
