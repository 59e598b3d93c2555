def test_leaves_out_stopwords(hadoop):
    result = hadoop.run("package", text="The end of the storm, and a STORM.\n")
    assert result.pairs == [("end", "1"), ("storm", "2")]
    assert result.counters["Map-Reduce Framework"]["Combine input records"] == 3


def test_a_big_cluster_would_give_the_same(hadoop):
    assert hadoop.check("package").findings == []
