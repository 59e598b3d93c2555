package hdev.hive;

import java.io.IOException;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hive.service.cli.HiveSQLException;
import org.apache.hive.service.cli.session.HiveSessionHook;
import org.apache.hive.service.cli.session.HiveSessionHookContext;
import org.apache.thrift.TException;

/** Prepares each new session: what ended runs have left is gone, and a test is in its own database. */
public final class SessionStart implements HiveSessionHook {
  @Override
  public void run(HiveSessionHookContext context) throws HiveSQLException {
    try {
      TemporaryObjects.sweep();
      TemporaryObjects.databaseOf(context.getSessionUser()).ifPresent(SessionState.get()::setCurrentDatabase);
    } catch (IOException | TException failure) {
      throw new HiveSQLException(failure);
    }
  }
}
