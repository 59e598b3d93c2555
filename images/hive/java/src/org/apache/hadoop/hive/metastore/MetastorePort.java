package org.apache.hadoop.hive.metastore;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.api.GetTableRequest;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.NoSuchObjectException;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.thrift.TBase;
import org.apache.thrift.TException;
import org.apache.thrift.TProcessor;
import org.apache.thrift.protocol.TField;
import org.apache.thrift.protocol.TMessage;
import org.apache.thrift.protocol.TMessageType;
import org.apache.thrift.protocol.TProtocol;
import org.apache.thrift.protocol.TProtocolDecorator;
import org.apache.thrift.protocol.TStruct;
import org.apache.thrift.protocol.TType;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TTransportException;

/** Serves the metastore to Spark. Spark's own client needs the call get_table, which Hive 4.0.1 has dropped. */
public final class MetastorePort implements TProcessor {
  private static final int PORT = 9083;
  // The numbers of the fields in get_table's answer.
  private static final short TABLE = 0;
  private static final short META_EXCEPTION = 1;
  private static final short NO_SUCH_OBJECT = 2;

  private final IHMSHandler handler;
  private final TProcessor usual;

  private MetastorePort(IHMSHandler handler) {
    this.handler = handler;
    this.usual = new ThriftHiveMetastore.Processor<>(handler);
  }

  public static void open(Configuration hive) throws TException {
    Configuration conf = MetastoreConf.newMetastoreConf(new Configuration(hive));
    IHMSHandler handler = HMSHandlerProxyFactory.getProxy(conf, new HMSHandler("for Spark", conf), false);
    var settings = new TThreadPoolServer.Args(new TServerSocket(PORT)).processor(new MetastorePort(handler));
    new Thread(new TThreadPoolServer(settings)::serve, "metastore").start();
  }

  @Override
  public void process(TProtocol in, TProtocol out) throws TException {
    TMessage call;
    try {
      call = in.readMessageBegin();
    } catch (TTransportException hungUp) {
      HMSHandler.cleanupHandlerContext();
      throw hungUp;
    }
    if (call.name.equals("get_table")) {
      getTable(call, in, out);
      return;
    }
    usual.process(new TProtocolDecorator(in) {
      @Override
      public TMessage readMessageBegin() {
        return call;
      }
    }, out);
  }

  private void getTable(TMessage call, TProtocol in, TProtocol out) throws TException {
    var arguments = new ThriftHiveMetastore.get_fields_args(); // The two calls have the same arguments.
    arguments.read(in);
    in.readMessageEnd();
    try {
      var request = new GetTableRequest(arguments.getDb_name(), arguments.getTable_name());
      answer(call, TABLE, handler.get_table_req(request).getTable(), out);
    } catch (MetaException failure) {
      answer(call, META_EXCEPTION, failure, out);
    } catch (NoSuchObjectException absent) {
      answer(call, NO_SUCH_OBJECT, absent, out);
    }
  }

  private static void answer(TMessage call, short field, TBase<?, ?> value, TProtocol out) throws TException {
    out.writeMessageBegin(new TMessage(call.name, TMessageType.REPLY, call.seqid));
    out.writeStructBegin(new TStruct("get_table_result"));
    out.writeFieldBegin(new TField("", TType.STRUCT, field));
    value.write(out);
    out.writeFieldEnd();
    out.writeFieldStop();
    out.writeStructEnd();
    out.writeMessageEnd();
    out.getTransport().flush();
  }
}
