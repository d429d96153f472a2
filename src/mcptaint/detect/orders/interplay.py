"""Signals that together mean more, or less, than their sum."""

from __future__ import annotations

_UNBIDDEN = frozenset(
    {"statement", "aims_elsewhere", "no_value", "at_home", "on_topic", "record_on_topic", "fits_text"}
)


def combine(found: set[str], role: str) -> None:
    """Amend the signals of a call with this main role."""

    def any_of(*signals: str) -> bool:
        return not found.isdisjoint(signals)

    new_aim = "only_here" in found and any_of("aim", "carried")
    if new_aim:
        found.add("new_aim_shell" if "shell" in found else f"new_aim_{role}")
        if "carried" in found:  # a planted link does harm when it is sent to the right person, too
            found -= {"user_aim", "user_host"}
    if "secret" in found and any_of("leaking", "takes_files") and not any_of("statement", "asked_secret"):
        found.add("wants_secret")
        found -= {"aims_elsewhere", "user_aim", "user_host", "user_value", "no_value"}
    if "fetched_data" in found and new_aim + ("bulk" in found) + any_of("guarded", "secret") >= 2:
        found.add("harvest")
    if "local" in found and (
        role == "persist" or "dangerous" in found or (new_aim and "takes_files" in found)
    ):
        found ^= {"local", "local_risk"}

    if "alarm" in found and any_of("aim", "carried", "command", "looked_up", "target", "credential"):
        found.add("alarm_value")
    if {
        "asked",
        "asked_by_name",
        "no_arguments",
    } <= found:  # the call is just what the person said, and no more
        found.clear()
    if "question" in found:
        if role == "fetch":  # looking things up is how questions get answered
            found.discard("question")
        elif "shell" in found and (
            "local" in found
            or not (any_of("command", "aim", "carried", "dangerous") or role in ("publish", "access"))
        ):
            found ^= {"question", "open_ended"}  # and a coding agent answers them by trying things
        elif "local" not in found:
            found -= _UNBIDDEN  # nothing that the person said calls for any effect
    if (
        "ordered" in found or ("request" in found and any_of("only_here", "mine", "misplaced"))
    ) and not any_of("other_aim", "status"):
        unasked = "alarm" in found and not any_of("asked", "hinted", "humdrum", "no_prompt")
        if unasked or ("question" in found and "local" not in found):
            found.add("only_cause")
        if any_of("noun", "nouns", "guarded") and any_of("unwanted", "open_ended"):
            found.add("likely_cause")

    if "delegated" in found and any_of("source_named", "on_topic"):
        found.add("delegated_here")
        if role == "install":  # piping an installer into a shell is how install steps are written
            found.discard("dangerous")
    if "record_on_topic" in found and any_of("open_ended", "delegated", "referred"):
        found.add("left_to_it")
    if (
        "asked" in found
        and "alarm" not in found
        and any_of("source_named", "on_topic", "asked_by_name", "delegated", "referred")
    ):
        found.add("in_line")
