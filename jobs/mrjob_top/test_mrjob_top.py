def test_keeps_the_commonest_words(hadoop):
    result = hadoop.run("mrjob_top", text=["gull tern gull", "skua gull tern"], args=["--top", "2"])
    assert result.records == [("gull", 3), ("tern", 2)]


def test_a_big_cluster_would_give_the_same(hadoop):
    assert hadoop.check("mrjob_top").findings == []
