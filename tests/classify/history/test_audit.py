from gitmerge_lane.classify.history.audit import audit, classify_commit
from tests.support.merges import numbered, summary

TEXT = numbered()


def test_several_processes_give_the_same_verdicts_in_order(history, monkeypatch):
    monkeypatch.setattr("gitmerge_lane.classify.history.audit._LARGEST_BATCH", 2)
    tip = history.commit([], {"f": TEXT})
    for number in range(6):
        sides = [history.commit([tip], {f"{side}{number}": f"{side} {number}\n"}) for side in "ab"]
        tip = history.commit(sides, {}) if number == 2 else history.merge(*sides)

    merges = list(audit(history.repo, [tip], jobs=2))

    assert [bool(merge.verdict.alarms) for merge in merges] == [False, False, False, True, False, False]
    assert [merge.verdict for merge in merges] == [classify_commit(history.repo, merge.commit) for merge in merges]


def test_a_merge_that_is_gits_own_still_meets_the_detectors(history):
    bodies = [("    x()\n", "    y()\n"), ("", "    y()\n"), ("    x()\n", "")]
    merge = history.merged(*({"a.py": f"def f():\n{one}    # a\n    # b\n{two}"} for one, two in bodies))
    assert [summary(each.verdict) for each in audit(history.repo, [merge])] == [["clean", "unparsable a.py"]]
