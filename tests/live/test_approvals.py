from mcptaint.live import approvals
from mcptaint.live.approvals import Approvals


def test_an_offer_without_a_process_is_allowed_once_or_ends_by_age(tmp_path, monkeypatch):
    store = Approvals(tmp_path)
    for key in ("a" * 32, "b" * 32):
        store.offer(key, "Bash", "rm -r build")
    assert not store.spend("a" * 32)
    store.allow("a" * 32)
    assert [store.spend(key * 32) for key in "baa"] == [False, True, False]
    assert [call.key for call in store.waiting()] == ["b" * 32]
    monkeypatch.setattr(approvals, "_OFFERED_FOR", -1)
    assert (store.waiting(), list(tmp_path.iterdir())) == ([], [])
