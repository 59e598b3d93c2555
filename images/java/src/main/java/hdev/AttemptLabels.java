package hdev;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Enumeration;
import java.util.Objects;
import org.apache.log4j.Appender;
import org.apache.log4j.Logger;
import org.apache.log4j.MDC;
import org.apache.log4j.PatternLayout;

/** Tasks that run in the ApplicationMaster's JVM share its logs, so each of their lines names its task attempt. */
public final class AttemptLabels extends FilterOutputStream {
  private static final String KEY = "hdev.attempt";
  private static final ThreadLocal<OutputStream> COPY = new InheritableThreadLocal<>();

  private boolean isInsideLine;
  private Object labelOfLine;

  private AttemptLabels(OutputStream log) {
    super(log);
  }

  /** Makes stdout, stderr and the syslog show the labels. */
  public static void install() {
    System.setOut(new PrintStream(new AttemptLabels(System.out), true, StandardCharsets.UTF_8));
    System.setErr(new PrintStream(new AttemptLabels(System.err), true, StandardCharsets.UTF_8));
    for (Enumeration<?> appenders = Logger.getRootLogger().getAllAppenders(); appenders.hasMoreElements(); ) {
      if (((Appender) appenders.nextElement()).getLayout() instanceof PatternLayout layout) {
        layout.setConversionPattern(layout.getConversionPattern().replace("%m", "%X{" + KEY + "}%m"));
      }
    }
  }

  /** Labels the lines of this thread, and of the threads that it starts. */
  public static void labelThisThread(String attempt) {
    MDC.put(KEY, "[" + attempt + "] ");
  }

  /** Also gives that stream what this thread, and the threads that it starts, print to stdout and stderr. */
  static void copyThisThread(OutputStream copy) {
    COPY.set(copy);
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    if (COPY.get() != null) {
      COPY.get().write(bytes, offset, length);
    }
    Object label = MDC.get(KEY);
    int start = offset;
    for (int end = offset; end < offset + length; end++) {
      if (bytes[end] == '\n' || end == offset + length - 1) {
        beginLine(label);
        out.write(bytes, start, end + 1 - start);
        isInsideLine = bytes[end] != '\n';
        start = end + 1;
      }
    }
  }

  /** A thread may go on with its own attempt's unfinished line, but not with another's. */
  private void beginLine(Object label) throws IOException {
    if (isInsideLine && Objects.equals(label, labelOfLine)) {
      return;
    }
    String prefix = (isInsideLine ? "\n" : "") + Objects.toString(label, "");
    out.write(prefix.getBytes(StandardCharsets.UTF_8));
    labelOfLine = label;
  }
}
