package hdev;

import java.net.URL;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Keeps Hadoop from parsing its files of settings again where a job already has them. Each time takes milliseconds. */
public final class ParsedSettings {
  private ParsedSettings() {}

  /** Returns a copy of the settings in the class that YARN's clients ask for. */
  public static YarnConfiguration forYarn(Configuration settings) {
    return new YarnConfiguration(settings) {
      @Override
      public void reloadConfiguration() {}
    };
  }

  /** Does the work while each new Configuration finds no files, and so is empty. */
  public static <T> T withoutFiles(Callable<T> work) throws Exception {
    ClassLoader usual = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(new ClassLoader(usual) {
      @Override
      public URL getResource(String name) {
        return name.endsWith(".xml") ? null : super.getResource(name);
      }
    });
    try {
      return work.call();
    } finally {
      Thread.currentThread().setContextClassLoader(usual);
    }
  }
}
