package org.apache.hadoop.hive.ql.exec.tez;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import javax.security.auth.login.LoginException;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.yarn.api.records.LocalResource;

/** A Tez session that serves the queries of any connection, one after another. It has no connection's settings. */
final class SharedSession extends TezSessionPoolSession {
  /** All that a session cannot change once it runs. Hive would take a file for unchanged if its length is. */
  record Needs(Map<String, String> settings, Set<String> resources) {
    // Hive itself sets the tags and fs.scheme.class for each query.
    private static final Pattern READ_AT_START = Pattern.compile(
        "tez\\.(?!runtime\\.|grouping\\.|application\\.tags).*|yarn\\..*|fs\\.(?!scheme\\.).*|dfs\\..*"
        + "|mapreduce\\.job\\.(queuename|priority)|hive\\.(prewarm\\..*|tez\\.job\\.name|execution\\.mode)");

    static Needs of(HiveConf query, HiveConf server) throws IOException {
      Map<String, String> settings = new HashMap<>();
      for (Map.Entry<String, String> setting : query) {
        String name = setting.getKey();
        if (READ_AT_START.matcher(name).matches() && !setting.getValue().equals(server.getRaw(name))) {
          settings.put(name, setting.getValue());
        }
      }
      Set<String> resources = new HashSet<>();
      for (SessionState.ResourceType type : SessionState.ResourceType.values()) {
        Set<String> added = SessionState.get().list_resource(type, null);
        for (Path path : added == null ? Set.<Path>of() : added.stream().map(Path::of).toList()) {
          resources.add(type + " " + path.getFileName() + " " + digest(path));
        }
      }
      return new Needs(settings, resources);
    }

    private static String digest(Path resource) throws IOException {
      StringBuilder digests = new StringBuilder();
      try (var paths = Files.walk(resource)) {
        for (Path file : paths.filter(Files::isRegularFile).sorted().toList()) {
          try (InputStream content = Files.newInputStream(file)) {
            digests.append(resource.relativize(file)).append(DigestUtils.sha256Hex(content));
          }
        }
      }
      return digests.toString();
    }
  }

  final Needs needs;
  long idleSince;
  private volatile FutureTask<Void> opening;

  SharedSession(Manager pool, HiveConf server, Needs needs) {
    super(makeSessionId(), pool, null, new HiveConf(server));
    this.needs = needs;
    needs.settings().forEach(getConf()::set);
    setDefault(); // Hive would close any other session together with its connection.
    beginOpening(null);
  }

  /** The thread has no connection's state, so the session gets no connection's files or scratch folder. */
  private void beginOpening(HiveResources resources) {
    opening = new FutureTask<>(() -> {
      super.openInternal(null, false, null, resources);
      return null;
    });
    new Thread(opening, "opening a Tez session").start();
  }

  boolean isStarting() {
    return !opening.isDone();
  }

  void awaitOpening() throws IOException {
    try {
      opening.get();
    } catch (InterruptedException cancelled) {
      throw new InterruptedIOException("The query was cancelled");
    } catch (ExecutionException failure) {
      throw new IOException(failure.getCause().getMessage(), failure.getCause());
    }
  }

  /** Hive calls this to replace an application that has died. */
  @Override
  protected void openInternal(String[] files, boolean isAsync, SessionState.LogHelper console, HiveResources resources)
      throws IOException {
    beginOpening(resources);
    awaitOpening();
  }

  /** Every worker has Hive's jars, so an empty jar travels in place of hive-exec. */
  @Override
  LocalResource createJarLocalResource(String jar) throws IOException, LoginException {
    return super.createJarLocalResource("file:///opt/hadoop/share/empty.jar");
  }
}
