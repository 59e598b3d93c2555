package hdev.hive;

import java.io.IOException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.hive.ql.hooks.ExecuteWithHookContext;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Tells hdev's client why a statement failed, where Hive itself says only such things as "Error creating". */
public final class Causes implements ExecuteWithHookContext {
  @Override
  public void run(HookContext context) {
    if (context.getException() != null) {
      tell(ExceptionUtils.getRootCause(context.getException()));
    }
  }

  static void tell(Throwable cause) {
    SessionState session = SessionState.get();
    ClientFolder client = session == null ? null : ClientFolder.of(session.getConf()).orElse(null);
    if (client != null && cause != null && cause.getMessage() != null) {
      try {
        client.addLine("causes", cause.getMessage().lines().findFirst().orElse(""));
      } catch (IOException clientHasGone) {
        return;
      }
    }
  }
}
