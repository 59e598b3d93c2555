<?xml version="1.0"?>
<configuration>
  <property><name>dfs.replication</name><value>1</value></property>
  <property><name>dfs.heartbeat.interval</name><value>1</value></property>
</configuration>
