package hdev;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.net.SocketFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.AppendRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.ConcatRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.CreateRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.CreateSymlinkRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.DeleteRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.GetFileInfoRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.MkdirsRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.Rename2RequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.RenameRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.SetTimesRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.TruncateRequestProto;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB;
import org.apache.hadoop.io.retry.RetryPolicy;
import org.apache.hadoop.ipc.AlignmentContext;
import org.apache.hadoop.ipc.Client.ConnectionId;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.ProtocolProxy;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RpcInvocationHandler;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.thirdparty.protobuf.ServiceException;

/**
 * The RPC engine through which a program calls the namenode. It refuses each call that would change the run's input.
 * Many programs delete what they take for their output first, and with one argument too many that is the input.
 * Every method of FileSystem, FileContext and DFSClient ends in one of these calls.
 */
public final class InputGuard extends ProtobufRpcEngine2 {
  private static final String INPUT = "hdev.input.";
  // Hadoop keeps one engine for the JVM, and a task's `new Configuration()` does not name the inputs.
  private final Set<String> inputs = ConcurrentHashMap.newKeySet();

  @Override
  public <T> ProtocolProxy<T> getProxy(Class<T> protocol, long version, InetSocketAddress address,
      UserGroupInformation user, Configuration settings, SocketFactory sockets, int timeout, RetryPolicy retries,
      AtomicBoolean simpleAuthentication, AlignmentContext alignment) throws IOException {
    settings.forEach(property -> {
      if (property.getKey().startsWith(INPUT)) {
        inputs.add(asFolder(property.getValue()));
      }
    });
    T namenode = super.getProxy(protocol, version, address, user, settings, sockets, timeout, retries,
        simpleAuthentication, alignment).getProxy();
    Object guarded = Proxy.newProxyInstance(
        protocol.getClassLoader(), new Class<?>[] {protocol}, new Calls((ClientNamenodeProtocolPB) namenode));
    return new ProtocolProxy<>(protocol, protocol.cast(guarded), false);
  }

  private Stream<String> inputs() {
    return Stream.concat(inputs.stream(), SparkStep.paths("inputs").stream().map(InputGuard::asFolder));
  }

  /** With a slash at its end, so that a prefix is a parent. Each file also has a name under /.reserved/raw. */
  private static String asFolder(String path) {
    return (path + "/").replaceAll("/+", "/").replaceFirst("^/\\.reserved/raw/", "/");
  }

  private final class Calls implements RpcInvocationHandler {
    private final ClientNamenodeProtocolPB namenode;

    Calls(ClientNamenodeProtocolPB namenode) {
      this.namenode = namenode;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
      if (arguments != null) {
        guard(arguments[arguments.length - 1]);
      }
      try {
        return method.invoke(namenode, arguments);
      } catch (InvocationTargetException thrown) {
        throw thrown.getCause();
      }
    }

    private void guard(Object request) throws ServiceException {
      if (request instanceof DeleteRequestProto call) {
        keep(call.getSrc(), "delete");
      } else if (request instanceof RenameRequestProto call) {
        keep(call.getSrc(), "move");
        guardTarget(call.getDst());
      } else if (request instanceof Rename2RequestProto call) {
        keep(call.getSrc(), "move");
        guardTarget(call.getDst());
      } else if (request instanceof CreateRequestProto call) {
        guardTarget(call.getSrc());
      } else if (request instanceof CreateSymlinkRequestProto call) {
        guardTarget(call.getLink());
      } else if (request instanceof MkdirsRequestProto call) {
        if (isInside(call.getSrc()) && !exists(call.getSrc())) {
          guardTarget(call.getSrc());
        }
      } else if (request instanceof AppendRequestProto call) {
        keep(call.getSrc(), "change");
      } else if (request instanceof TruncateRequestProto call) {
        keep(call.getSrc(), "change");
      } else if (request instanceof SetTimesRequestProto call) {
        if (isInside(call.getSrc())) {
          keep(call.getSrc(), "change");
        }
      } else if (request instanceof ConcatRequestProto call) {
        for (String path : Stream.concat(Stream.of(call.getTrg()), call.getSrcsList().stream()).toList()) {
          keep(path, "change");
        }
      }
    }

    /** Refuses if the path is some of the input, or holds some. */
    private void keep(String path, String deed) throws ServiceException {
      boolean holdsInput = inputs().anyMatch(input -> input.startsWith(asFolder(path)));
      if ((holdsInput || isInside(path)) && exists(path)) {
        throw refusal(deed, path);
      }
    }

    /**
     * MapReduce may add a file that Hadoop skips: programs put a partitioner's `_partitions` into their input folder.
     * Spark adds such a name only for the drafts of files that would then be refused.
     */
    private void guardTarget(String path) throws ServiceException {
      if (isInside(path) && exists(path)) {
        throw refusal("overwrite", path);
      }
      boolean isSpark = !SparkStep.paths("inputs").isEmpty();
      if (namesBelowInputs(path).stream().anyMatch(name -> isSpark || !name.matches("(?s)(.*/)?[_.].*"))) {
        throw refusal("add to", path);
      }
    }

    private boolean isInside(String path) {
      // A path that names a file by its inode's number may stand for any file.
      return !namesBelowInputs(path).isEmpty() || path.startsWith("/.reserved/.inodes/");
    }

    private List<String> namesBelowInputs(String path) {
      String folder = asFolder(path);
      return inputs().filter(folder::startsWith).map(input -> folder.substring(input.length())).toList();
    }

    private boolean exists(String path) throws ServiceException {
      return namenode.getFileInfo(null, GetFileInfoRequestProto.newBuilder().setSrc(path).build()).hasFs();
    }

    private ServiceException refusal(String deed, String path) {
      IOException refusal = new IOException("hdev does not let a job " + deed + " its own input: " + path);
      try {
        if (WatchedJobs.isInDriver()) { // A script would go on, and take the input for changed.
          JobJournal.tell("refused", refusal.getMessage());
        }
      } catch (IOException unwritable) {
        refusal.addSuppressed(unwritable);
      }
      return new ServiceException(refusal);
    }

    @Override
    public ConnectionId getConnectionId() {
      return RPC.getConnectionIdForProxy(namenode);
    }

    @Override
    public void close() {
      RPC.stopProxy(namenode);
    }
  }
}
