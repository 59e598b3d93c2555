"""`hadoop` is hdev's fixture: a real cluster, and an HDFS folder for this test alone."""


def test_counts_words(hadoop):
    result = hadoop.run("wordcount", text="a b a\n")
    assert result.pairs == [("a", "2"), ("b", "1")]


def test_adds_up_across_files(hadoop):
    result = hadoop.run("wordcount", text={"one.txt": "café tide\n", "two.txt": ["tide", "tide home"]})
    assert dict(result.pairs) == {"café": "1", "home": "1", "tide": "3"}


def test_a_big_cluster_would_give_the_same(hadoop):
    assert hadoop.check("wordcount").findings == []
