package hdev.hive;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.metastore.MetaStoreEventListener;
import org.apache.hadoop.hive.metastore.Warehouse;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.AddPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;
import org.apache.hadoop.hive.metastore.events.CreateTableEvent;
import org.apache.hadoop.hive.ql.session.SessionState;

/**
 * Notes the tables and partitions that a script makes over its run's input or output. They must end with the run:
 * `CREATE TABLE IF NOT EXISTS` would have the next run read this run's input.
 */
public final class RunTables extends MetaStoreEventListener {
  public RunTables(Configuration conf) {
    super(conf);
  }

  @Override
  public void onCreateTable(CreateTableEvent event) {
    if (event.getStatus()) {
      note(event.getTable(), "", event.getTable().getSd());
    }
  }

  @Override
  public void onAlterTable(AlterTableEvent event) {
    if (event.getStatus() && !event.getOldTable().getTableName().equals(event.getNewTable().getTableName())) {
      note(event.getNewTable(), "", event.getNewTable().getSd());
    }
  }

  @Override
  public void onAddPartition(AddPartitionEvent event) throws MetaException {
    for (var added = event.getPartitionIterator(); event.getStatus() && added.hasNext();) {
      Partition partition = added.next();
      String name = Warehouse.makePartName(event.getTable().getPartitionKeys(), partition.getValues());
      note(event.getTable(), name, partition.getSd());
    }
  }

  private static void note(Table table, String partition, StorageDescriptor storage) {
    SessionState session = SessionState.get();
    ClientFolder client = session == null ? null : ClientFolder.of(session.getConf()).orElse(null);
    if (client == null || storage == null || !storage.isSetLocation()) {
      return;
    }
    String path = new Path(storage.getLocation()).toUri().getPath();
    try {
      if (client.holds(path)) {
        TemporaryObjects.note(client, table.getDbName(), table.getTableName(), partition, storage.getLocation());
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
