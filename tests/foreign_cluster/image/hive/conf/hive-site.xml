<?xml version="1.0"?>
<configuration>
  <!-- By default, each working folder would have a metastore of its own. -->
  <property><name>javax.jdo.option.ConnectionURL</name><value>jdbc:derby:;databaseName=/home/ada/.metastore;create=true</value></property>
  <!-- Maven has none of the scripts with which schematool makes the tables. -->
  <property><name>datanucleus.schema.autoCreateAll</name><value>true</value></property>
  <property><name>hive.metastore.schema.verification</name><value>false</value></property>
</configuration>
