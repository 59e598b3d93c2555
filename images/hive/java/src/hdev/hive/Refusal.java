package hdev.hive;

import java.io.IOException;
import java.util.function.Consumer;

/** A change that the guarded file systems do not allow. They also serve `hadoop fs`, which lacks Hive's classes. */
final class Refusal {
  static volatile Consumer<Throwable> listener = refusal -> { };

  private Refusal() {}

  static IOException of(String deed) {
    IOException refusal = new IOException("hdev does not let Hive " + deed);
    listener.accept(refusal);
    return refusal;
  }
}
