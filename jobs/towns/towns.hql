CREATE EXTERNAL TABLE sales (town string, amount int)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
LOCATION '${hivevar:input}';

SELECT town, sum(amount) AS total
FROM sales
GROUP BY town
HAVING total >= ${hivevar:least}
ORDER BY total DESC;
