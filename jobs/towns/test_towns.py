def test_small_towns_are_left_out(hadoop):
    result = hadoop.run("towns", text=["Oslo,20", "Lima,12", "Oslo,15"], hivevar={"least": "20"})
    assert result.pairs == [("Oslo", "35")]
