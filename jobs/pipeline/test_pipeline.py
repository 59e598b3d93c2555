def test_gives_each_words_share(hadoop):
    result = hadoop.run("pipeline", text=["fog rain fog", "fog"])
    assert result.pairs == [("fog", "75.0%"), ("rain", "25.0%")]
    assert len(result.application_ids) == 2


def test_a_big_cluster_would_give_the_same(hadoop):
    assert hadoop.check("pipeline").findings == []
