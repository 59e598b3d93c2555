-- Makes Hive's JVMs load the classes that usual scripts need, for scripts/classlist.py.
CREATE EXTERNAL TABLE source (k string, n int) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${hivevar:input}';
CREATE TABLE loaded LIKE source;
LOAD DATA INPATH '${hivevar:input}' OVERWRITE INTO TABLE loaded;
SELECT * FROM loaded WHERE k LIKE 'a%' LIMIT 5;
SELECT k, count(*), sum(n), avg(n), max(n), collect_list(n) FROM source GROUP BY k ORDER BY 2 DESC LIMIT 10;
SELECT k, count(*), sum(n), min(n) FROM source GROUP BY k;
CREATE TABLE in_orc (n int) PARTITIONED BY (k string) STORED AS ORC;
INSERT INTO in_orc PARTITION (k) SELECT n, k FROM source;
INSERT INTO loaded VALUES ('c', 3);
CREATE TABLE in_parquet STORED AS PARQUET AS SELECT k, CAST(n AS decimal(9, 2)) n, current_date d FROM source;
SELECT a.k, count(DISTINCT b.n) FROM in_orc a JOIN in_parquet b ON a.k = b.k GROUP BY a.k;
SELECT word, rank() OVER (ORDER BY n) FROM source LATERAL VIEW explode(split(lower(k), ' ')) t AS word;
SET hive.auto.convert.join=false;
SELECT TRANSFORM (a.k) USING 'cat' AS k FROM source a LEFT JOIN loaded b ON a.k = b.k;
SHOW TABLES;
DESCRIBE FORMATTED in_orc;
DROP TABLE in_orc;
INSERT OVERWRITE DIRECTORY '${hivevar:output}' SELECT * FROM source;
