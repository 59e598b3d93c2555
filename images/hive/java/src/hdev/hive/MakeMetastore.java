package hdev.hive;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/** Makes an empty metastore. Maven has Hive's schema, but not the schema tool. Usage: MakeMetastore SCHEMA FOLDER */
public final class MakeMetastore {
  private static final String CLEAN_SHUTDOWN = "XJ015";

  private MakeMetastore() {}

  public static void main(String[] arguments) throws Exception {
    try (Connection database = DriverManager.getConnection("jdbc:derby:" + arguments[1] + ";create=true");
        Statement statement = database.createStatement()) {
      database.setAutoCommit(false);
      for (String text : Files.readString(Path.of(arguments[0])).replaceAll("--.*", "").strip().split(";")) {
        statement.execute(text);
      }
      database.commit();
    }
    try {
      DriverManager.getConnection("jdbc:derby:;shutdown=true");
    } catch (SQLException ending) {
      if (!CLEAN_SHUTDOWN.equals(ending.getSQLState())) {
        throw ending;
      }
    }
  }
}
