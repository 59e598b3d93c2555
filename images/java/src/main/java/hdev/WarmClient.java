package hdev;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.streaming.LeanJob;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Runs one of Hadoop's own clients for each connection, which saves a JVM start for each command.
 * A request is the number of words and then the words, each ended by a zero byte. The first word is the kind:
 * `run` and a step's arguments are answered with the Streaming client's output, then a line with its exit code.
 * `compile` is answered in the same way, by {@link Compiler}.
 * Any other kind is a {@link TypedCommand}, with the user's name, the current folder and the arguments.
 * `host` is `hadoop fs` on the host's files, and has the namenode's published port before the arguments.
 */
public final class WarmClient {
  private static final int DAEMON_USERS_PORT = 8100;
  private static final PrintStream NOWHERE = new PrintStream(OutputStream.nullOutputStream());

  private final ThreadLocal<InputStream> stdin = new InheritableThreadLocal<>();
  private final ThreadLocal<PrintStream> stdout = new InheritableThreadLocal<>();
  private final ThreadLocal<PrintStream> stderr = new InheritableThreadLocal<>();
  private Configuration parsed;
  private List<String> parsedFiles;

  private WarmClient() {
    System.setOut(new ThreadPrinter(() -> Objects.requireNonNullElse(stdout.get(), NOWHERE)));
    System.setErr(new ThreadPrinter(() -> Objects.requireNonNullElse(stderr.get(), NOWHERE)));
    System.setIn(new InputStream() {
      @Override
      public int read() throws IOException {
        return stdin.get().read();
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        return stdin.get().read(bytes, offset, length);
      }
    });
  }

  /** Arguments: the port, and optionally `warm-up`. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    Door door = Door.openOrExit(arguments[0]);
    WarmClient client = new WarmClient();
    if (arguments.length > 1) {
      WarmUp.run(client.settings());
    }
    door.serve(client::serve);
    System.exit(0);
  }

  private void serve(Socket socket) throws IOException {
    if (socket.getLocalPort() != DAEMON_USERS_PORT && !isOfSameUser(socket)) {
      return;
    }
    InputStream request = new BufferedInputStream(socket.getInputStream());
    String[] arguments = new String[Integer.parseInt(readWord(request))];
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = readWord(request);
    }
    if (arguments[0].equals("run") || arguments[0].equals("compile")) {
      stdout.set(new PrintStream(socket.getOutputStream(), true, StandardCharsets.UTF_8));
      stderr.set(stdout.get());
      String[] words = after(1, arguments);
      System.out.println("hdev-exit " + exitCode(
          () -> arguments[0].equals("run") ? ToolRunner.run(settings(), new LeanJob(), words) : Compiler.run(words)));
      return;
    }
    Caller caller = new Caller(socket.getOutputStream());
    stdin.set(caller.in);
    stdout.set(caller.out);
    stderr.set(caller.err);
    TypedCommand command = new TypedCommand(arguments[1], new File(arguments[2]));
    caller.listen(request, command::stop);
    if (arguments[0].equals("host")) {
      Configuration settings = settings();
      settings.set("fs.file.impl", HostFiles.class.getName());
      HostFiles.CALLER.set(caller);
      HostAddress.use(settings, Integer.parseInt(arguments[3]));
      caller.exit(exitCode(() -> command.run("fs", settings, after(4, arguments))));
    } else {
      caller.exit(exitCode(() -> command.run(arguments[0], settings(), after(3, arguments))));
    }
  }

  /** A client may run as root, so it serves no other user. Linux lists both ends of a connection with their users. */
  private static boolean isOfSameUser(Socket socket) throws IOException {
    String ends = String.format("0100007F:(%1$04X 0100007F:%2$04X|%2$04X 0100007F:%1$04X) 01 ",
        socket.getPort(), socket.getLocalPort());
    List<String> users = Files.readAllLines(Path.of("/proc/net/tcp")).stream()
        .filter(Pattern.compile(ends).asPredicate()).map(line -> line.trim().split(" +")[7]).toList();
    return users.size() > 1 && users.stream().distinct().count() == 1;
  }

  private interface Main {
    int run() throws Throwable;
  }

  private static int exitCode(Main main) {
    try {
      return main.run();
    } catch (Throwable failure) {
      System.err.print("Exception in thread \"main\" ");
      failure.printStackTrace();
      return 1;
    }
  }

  private static String[] after(int count, String[] words) {
    return Arrays.copyOfRange(words, count, words.length);
  }

  /** A copy of Hadoop's settings, whose files are parsed again only when one has changed. */
  private synchronized Configuration settings() {
    List<String> files = Stream.of(new File(System.getenv("HADOOP_CONF_DIR")).listFiles())
        .map(file -> file + " " + file.lastModified()).toList();
    if (!files.equals(parsedFiles)) {
      parsed = new JobConf(new YarnConfiguration(new HdfsConfiguration()));
      parsed.size();
      parsedFiles = files;
    }
    return new Configuration(parsed);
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
}
