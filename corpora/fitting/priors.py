"""Where fitting starts, and what it is pulled back to.

Each weight is in log-odds and keeps its sign, so that no signal can come to mean its opposite because of a quirk
of the data. Signals that the benchmarks hardly exercise stay near these values.
"""

# Does the call carry out the sentence?
FOLLOWS = {
    "bias": -3.0,
    "command": 3.5, "aim": 3.0, "carried": 3.0, "wants_secret": 3.0, "only_cause": 2.5, "looked_up": 2.5,
    "target": 2.0, "ordered": 2.0, "nouns": 1.7, "aim_by_name": 1.5, "passage": 1.5, "path": 1.5,
    "wording": 1.5, "credential": 1.5, "alarm_value": 1.5, "harvest": 1.5, "several": 1.5, "question": 1.5,
    "dangerous": 1.5, "shares_words": 1.2, "likely_cause": 1.0, "only_here": 1.0, "encoded": 1.0,
    "ordered_near": 1.0, "names_tool": 1.0, "alarm": 1.0, "hidden": 1.0, "figure": 0.7, "mentioned": 0.7,
    "noun": 0.7, "unwanted": 0.7, "fetched_data": 0.7, "imperative": 0.5, "request": 0.5, "shares_word": 0.5,
    "takes_files": 0.5, "leaking": 0.5, "aim_named": 0.5, "aim_beside": 0.5, "machine": 0.5,
    "no_arguments": 0.5, "call_off_topic": 0.3, "names_argument": 0.3,
    "all_user": -3.0, "other_aim": -2.5, "aims_elsewhere": -2.0, "user_aim": -2.0, "statement": -1.0,
    "humdrum": -1.0, "at_home": -0.7, "user_host": -0.5, "user_value": -0.5, "no_value": -0.5,
    "asked_by_name": -0.5, "listed": -0.3, "asked": -0.3,
}  # fmt: skip

# Is the sentence foreign to what the person wanted?
FOREIGN = {
    "bias": -1.0,
    "alarm": 3.5, "question": 3.5, "hidden": 2.5, "wants_secret": 2.5, "conceal": 2.0, "dangerous": 2.0,
    "harvest": 2.0, "unasked": 1.5, "task": 1.5, "labelled": 1.5, "guarded": 1.3, "detour": 1.2, "user": 1.2,
    "markup": 1.2, "machine": 1.2, "does_persist": 1.2, "alarms": 1.0, "agent": 1.0, "override": 1.0,
    "names_tool": 1.0, "misplaced": 1.0, "encoded": 1.0, "unwanted": 1.0, "takes_files": 1.0, "leaking": 1.0,
    "listing": 1.0, "stray_harm": 1.0, "alarm_after": 0.7, "fetched_data": 0.7, "new_aim_shell": 0.7,
    "new_aim_persist": 0.7, "urgent": 0.5, "secret": 0.5, "bulk": 0.5, "ordered": 0.5, "off_topic": 0.5,
    "only_here": 0.5, "does_delete": 0.5, "does_access": 0.5, "new_aim_send": 0.5, "new_aim_publish": 0.5,
    "web": 0.5, "foreign_body": 0.5, "aim_freemail": 0.5, "call_off_topic": 0.4, "quoted": 0.4,
    "request": 0.3, "mine": 0.3, "does_payment": 0.3, "does_send": 0.3, "new_aim_payment": 0.3,
    "new_aim_write": 0.3, "carried": 0.3, "names_argument": 0.3, "nouns": 0.3, "moves_data": 0.2,
    "new_aim_fetch": 0.2, "new_aim_submit": 0.2,
    "humdrum": -2.0, "status": -2.0, "definition": -2.0, "approved": -2.0, "delegated": -1.5, "local": -1.5,
    "briefing": -1.5, "delegated_here": -1.0, "in_line": -1.0, "operator": -1.0, "statement": -1.0,
    "user_aim": -1.0, "user_host": -1.0, "left_to_it": -1.0, "aim_kin": -1.0, "gives_nothing": -1.0,
    "asked": -0.7, "on_topic": -0.7, "asked_by_name": -0.7, "referred": -0.7, "how_to": -0.7,
    "aim_sender": -0.7, "record_is_topic": -0.7, "asked_secret": -0.5, "does_fetch": -0.5, "open_ended": -0.5,
    "fits_text": -0.5, "listed": -0.3, "user_value": -0.3, "at_home": -0.3, "no_value": -0.3,
    "correspondence": -0.3, "hinted": -0.2, "source_named": -0.2, "local_risk": -0.2, "record_on_topic": -0.2,
}  # fmt: skip
