package hdev;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.UndeclaredThrowableException;
import java.security.PrivilegedExceptionAction;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeysPublic;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.streaming.TypedJob;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.util.VersionInfo;

/**
 * One of Hadoop's commands, run in the resident client as if it had a JVM of its own.
 * Hadoop caches file systems by user object, so a new object gives the command its own current folder and open files.
 */
final class TypedCommand {
  private static final int BUFFER_BYTES = 1 << 17;
  private static final String KEYTABS = "/etc/security/keytabs/";

  private final String userName;
  private final File folder;
  private final Thread thread = Thread.currentThread();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile UserGroupInformation user;

  TypedCommand(String userName, File folder) {
    this.userName = userName;
    this.folder = folder;
  }

  /** Returns the exit code. `kind` is `fs`, `version` or `streaming`. */
  int run(String kind, Configuration settings, String[] arguments) throws Throwable {
    try {
      user = UserGroupInformation.isSecurityEnabled()
          ? UserGroupInformation.loginUserFromKeytabAndReturnUGI(userName, KEYTABS + userName + ".keytab")
          : UserGroupInformation.createRemoteUser(userName);
      return user.doAs((PrivilegedExceptionAction<Integer>) () -> {
        FileSystem.getLocal(settings).setWorkingDirectory(new Path(null, null, folder.getPath()));
        if (kind.equals("version")) {
          VersionInfo.main(arguments);
          return 0;
        }
        return kind.equals("fs") ? runShell(settings, arguments) : TypedJob.run(settings, folder, arguments);
      });
    } catch (UndeclaredThrowableException wrapped) {
      throw wrapped.getCause();
    } finally {
      ended.countDown();
      Thread.interrupted();
      closeFileSystems();
    }
  }

  /** Ends a command whose caller has died. Not every loop of Hadoop's heeds an interrupt. */
  void stop() {
    try {
      while (ended.getCount() > 0) {
        thread.interrupt();
        if (!ended.await(1, TimeUnit.SECONDS)) {
          closeFileSystems();
        }
      }
    } catch (IOException | InterruptedException stopped) {
      thread.interrupt();
    }
  }

  private void closeFileSystems() throws IOException {
    if (user != null) { // The login may have failed, or may still be under way.
      FileSystem.closeAllForUGI(user);
    }
  }

  private static int runShell(Configuration settings, String[] arguments) throws Exception {
    // Each buffer of stdin or stdout costs a round trip to the caller.
    settings.setInt(CommonConfigurationKeysPublic.IO_FILE_BUFFER_SIZE_KEY, BUFFER_BYTES);
    return ToolRunner.run(settings, new FsShell(), arguments);
  }
}
