# building.py makes the context: this folder as image/, and the downloads beside it.
FROM debian:bookworm-slim AS base
RUN apt-get update --error-on=any && apt-get install -y --no-install-recommends python3 tzdata \
 && useradd --create-home hadoop
COPY java /opt/java
# ZooKeeper brings a second log4j, of which every command would warn.
# The daemons of HDFS need the folders of their web pages, which are in no jar. They may be empty.
RUN --mount=source=hadoop,target=/mnt \
    mkdir -p /opt/hadoop/share/hadoop && cd /opt/hadoop/share/hadoop \
 && mkdir -p common/lib hdfs yarn mapreduce tools/lib && cp /mnt/*.jar common/lib \
 && for part in common hdfs yarn mapreduce; do mv common/lib/hadoop-$part-* $part; done \
 && rm common/lib/slf4j-log4j12-* common/lib/log4j-1.* \
 && mv common/lib/hadoop-streaming-* tools/lib && mkdir -p hdfs/webapps/hdfs hdfs/webapps/datanode hdfs/webapps/static
ENV JAVA_HOME=/opt/java HADOOP_HOME=/opt/hadoop PATH=/opt/hadoop/bin:/opt/java/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin

FROM base AS tokyo
RUN ln -sf /usr/share/zoneinfo/Asia/Tokyo /etc/localtime && echo Asia/Tokyo >/etc/timezone

FROM base AS master
COPY image/hadoop /opt/hadoop
COPY image/start.sh /opt
USER hadoop
RUN hdfs namenode -format
CMD ["/opt/start.sh", "master"]

FROM tokyo AS worker
RUN --mount=source=python,target=/mnt \
    cp -a /mnt /opt/python3.9 && cd /opt/python3.9 && rm -rf lib/python3.9/site-packages/* bin/pip* bin/wheel
COPY image/hadoop /opt/hadoop
COPY image/start.sh /opt
USER hadoop
CMD ["/opt/start.sh", "worker"]

FROM tokyo AS client
# Spark's scripts call ps.
RUN apt-get update --error-on=any && apt-get install -y --no-install-recommends make procps \
 && useradd --create-home --shell /bin/bash ada
COPY spark/pyspark /opt/spark
COPY hive /opt/hive/lib
COPY image/hadoop /opt/hadoop
COPY image/spark /opt/spark
COPY image/hive /opt/hive
RUN ln -s hive /opt/hive/bin/beeline
# Spark has a beeline too, which cannot run Hive by itself, so that of Hive comes first.
ENV USER=ada SPARK_HOME=/opt/spark HIVE_HOME=/opt/hive PATH=$PATH:/opt/hive/bin:/opt/spark/bin
USER ada
WORKDIR /home/ada
CMD ["sleep", "infinity"]
