package hdev;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs Hadoop's own Streaming client for each connection, which saves a JVM start for each job.
 * A request is the number of arguments and then the arguments, each ended by a zero byte. The
 * answer is the client's output, then a line with its exit code.
 */
public final class WarmClient {
  private static final int IDLE_MILLISECONDS = 10 * 60 * 1000;
  private static final ThreadLocal<OutputStream> CALLER = ThreadLocal.withInitial(OutputStream::nullOutputStream);
  private static final AtomicInteger BUSY = new AtomicInteger();

  public static void main(String[] args) throws IOException {
    PrintStream routed = new PrintStream(new ToCaller(), true, StandardCharsets.UTF_8);
    System.setOut(routed);
    System.setErr(routed);
    try (ServerSocket server = new ServerSocket(Integer.parseInt(args[0]), 50, InetAddress.getLoopbackAddress())) {
      server.setSoTimeout(IDLE_MILLISECONDS);
      while (true) {
        try {
          Socket socket = server.accept();
          BUSY.incrementAndGet();
          new Thread(() -> serve(socket)).start();
        } catch (SocketTimeoutException idle) {
          if (BUSY.get() == 0) {
            System.exit(0);
          }
        }
      }
    }
  }

  private static void serve(Socket socket) {
    try (socket) {
      socket.setTcpNoDelay(true);
      InputStream request = new BufferedInputStream(socket.getInputStream());
      String[] arguments = new String[Integer.parseInt(readWord(request))];
      for (int i = 0; i < arguments.length; i++) {
        arguments[i] = readWord(request);
      }
      CALLER.set(socket.getOutputStream());
      System.out.println("hdev-exit " + run(arguments));
    } catch (IOException callerLeft) {
      // Nobody is there to tell.
    } finally {
      BUSY.decrementAndGet();
    }
  }

  private static int run(String[] arguments) {
    try {
      return ToolRunner.run(new TidyJob(), arguments);
    } catch (Exception | LinkageError failure) {
      System.err.print("Exception in thread \"main\" ");
      failure.printStackTrace();
      return 1;
    }
  }

  private static String readWord(InputStream request) throws IOException {
    ByteArrayOutputStream word = new ByteArrayOutputStream();
    for (int next = request.read(); next != 0; next = request.read()) {
      if (next < 0) {
        throw new EOFException();
      }
      word.write(next);
    }
    return word.toString(StandardCharsets.UTF_8);
  }

  /** Streaming removes its job jar only when the JVM ends. */
  private static final class TidyJob extends StreamJob {
    @Override
    public int submitAndMonitorJob() throws IOException {
      try {
        return super.submitAndMonitorJob();
      } finally {
        if (jar_ != null) {
          new File(jar_).delete();
        }
      }
    }
  }

  private static final class ToCaller extends OutputStream {
    @Override
    public void write(int value) throws IOException {
      CALLER.get().write(value);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      CALLER.get().write(bytes, offset, length);
    }
  }
}
