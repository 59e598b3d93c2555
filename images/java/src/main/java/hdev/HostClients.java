package hdev;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.AppendResponseProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.ClientNamenodeProtocol;
import org.apache.hadoop.hdfs.protocol.proto.HdfsProtos.DatanodeIDProto;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolServerSideTranslatorPB;
import org.apache.hadoop.hdfs.protocolPB.PBHelperClient;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.thirdparty.protobuf.BlockingService;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FieldDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.MethodDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.ServiceDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.thirdparty.protobuf.RpcController;
import org.apache.hadoop.thirdparty.protobuf.ServiceException;
import org.apache.hadoop.util.ServicePlugin;

/**
 * The namenode's port for clients on the host, which cannot reach a container's address. It serves the
 * client protocol alone, and names each datanode by the ports that it publishes on 127.0.0.1.
 */
public final class HostClients implements ServicePlugin, BlockingService {
  /** Followed by a datanode's host name. The value is its published ports: for blocks, then for calls. */
  static final String PORTS = "dfs.hdev.published-ports.";
  private static final int PORT = 8021;
  private static final int HANDLERS = 3;

  private NameNode namenode;
  private Configuration settings;
  private BlockingService protocol;
  private RPC.Server server;

  @Override
  public void start(Object daemon) {
    namenode = (NameNode) daemon;
    settings = namenode.getConf();
    try {
      protocol = ClientNamenodeProtocol.newReflectiveBlockingService(
          new ClientNamenodeProtocolServerSideTranslatorPB(namenode.getRpcServer()));
      RPC.setProtocolEngine(settings, ClientNamenodeProtocolPB.class, ProtobufRpcEngine2.class);
      server = new RPC.Builder(settings).setProtocol(ClientNamenodeProtocolPB.class).setInstance(this)
          .setBindAddress("0.0.0.0").setPort(PORT).setNumHandlers(HANDLERS)
          .setSecretManager(Internals.get(namenode.getNamesystem(), "dtSecretManager")).build();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    server.start();
  }

  @Override
  public Message callBlockingMethod(MethodDescriptor method, RpcController controller, Message request)
      throws ServiceException {
    Message answer = protocol.callBlockingMethod(method, controller, withDatanodes(request, this::asRegistered));
    return withDatanodes(answer instanceof AppendResponseProto append ? withPresentCopies(append) : answer,
        this::asPublished);
  }

  /**
   * A client that has only the address lacks the cluster's settings. By Hadoop's defaults it would fail an append to a
   * block with fewer copies than its file asks for, so it is told of the copies that exist. The namenode adds the rest.
   */
  private static AppendResponseProto withPresentCopies(AppendResponseProto append) {
    int copies = append.getBlock().getLocsCount();
    return copies == 0 || copies >= append.getStat().getBlockReplication() ? append
        : append.toBuilder().setStat(append.getStat().toBuilder().setBlockReplication(copies)).build();
  }

  private DatanodeIDProto asPublished(DatanodeIDProto node) {
    int[] ports = settings.getInts(PORTS + node.getHostName());
    return ports.length == 0 ? node
        : node.toBuilder().setIpAddr("127.0.0.1").setHostName("localhost")
            .setXferPort(ports[0]).setIpcPort(ports[1]).build();
  }

  /** A client names datanodes too, as when it asks for any but one that failed. */
  private DatanodeIDProto asRegistered(DatanodeIDProto node) {
    DatanodeID known =
        namenode.getNamesystem().getBlockManager().getDatanodeManager().getDatanode(node.getDatanodeUuid());
    return known == null ? node : PBHelperClient.convert(known);
  }

  private static Message withDatanodes(Message message, UnaryOperator<DatanodeIDProto> change) {
    if (message instanceof DatanodeIDProto node) {
      return change.apply(node);
    }
    Message.Builder copy = message.toBuilder();
    message.getAllFields().forEach((field, value) -> {
      if (field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
        copy.setField(field, value instanceof List<?> items
            ? items.stream().map(item -> withDatanodes((Message) item, change)).toList()
            : withDatanodes((Message) value, change));
      }
    });
    return copy.buildPartial();
  }

  @Override
  public ServiceDescriptor getDescriptorForType() {
    return protocol.getDescriptorForType();
  }

  @Override
  public Message getRequestPrototype(MethodDescriptor method) {
    return protocol.getRequestPrototype(method);
  }

  @Override
  public Message getResponsePrototype(MethodDescriptor method) {
    return protocol.getResponsePrototype(method);
  }

  @Override
  public void stop() {
    server.stop();
  }

  @Override
  public void close() {}
}
