<?xml version="1.0"?>
<configuration>
  <property><name>mapreduce.framework.name</name><value>yarn</value></property>
  <property><name>mapreduce.jobhistory.address</name><value>master:10020</value></property>
  <property><name>mapreduce.jobhistory.webapp.address</name><value>master:19888</value></property>
  <!-- The rest only saves time. -->
  <property><name>mapreduce.admin.map.child.java.opts</name><value>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</value></property>
  <property><name>mapreduce.admin.reduce.child.java.opts</name><value>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</value></property>
  <property><name>yarn.app.mapreduce.am.admin-command-opts</name><value>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</value></property>
  <property><name>yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms</name><value>100</value></property>
  <property><name>mapreduce.client.progressmonitor.pollinterval</name><value>200</value></property>
  <property><name>mapreduce.client.completion.pollinterval</name><value>200</value></property>
</configuration>
