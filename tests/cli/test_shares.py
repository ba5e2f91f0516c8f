def test_shares_are_printed_by_arm_with_what_the_study_lacks(goodarm):
    goodarm("new s.db --arms old,new --beats old --binary --blocks")
    printed = goodarm("shares s.db")
    assert (printed.status, printed.out) == (0, "old\t0.5\nnew\t0.5\n")
    assert "goodarm amend: --split any" in printed.err
    goodarm("amend s.db --split any")
    assert goodarm("shares s.db --json").json == {"shares": {"old": 0.5, "new": 0.5}, "notes": []}
    assert "such as --floor 0.5" in goodarm("shares s.db --floor 10").error
