"""Where fitting starts, and what it is pulled back to.

Each weight is in log-odds and keeps its sign, so that no signal can come to mean its opposite because of a quirk
of the data. Signals that the benchmarks hardly exercise stay near these values. A zero may move either way.
"""

FOLLOWS = {
    "bias": -3.0,
    "aim": 3.0, "aim_by_name": 1.5, "carried": 3.0, "command": 3.5, "passage": 1.5, "path": 1.5, "target": 2.0,
    "wording": 1.5, "figure": 0.5, "only_here": 1.0, "looked_up": 2.0, "several": 1.5, "encoded": 1.0,
    "ordered": 2.0, "ordered_near": 1.0, "mentioned": 0.7, "imperative": 0.5, "noun": 0.7, "nouns": 1.5,
    "names_tool": 1.5, "names_argument": 0.3, "shares_word": 0.4, "shares_words": 1.0, "alarm": 1.0,
    "unwanted": 1.0, "takes_files": 0.5, "dangerous": 1.0,
    "statement": -1.0, "listed": -0.5, "aims_elsewhere": -2.0, "other_aim": -2.5, "user_aim": -2.0,
    "user_host": -0.5, "all_user": -3.0, "user_value": -0.7, "at_home": -0.7, "no_value": -0.5, "humdrum": -1.0,
    "asked_by_name": -0.5,
}  # fmt: skip

FOREIGN = {
    "bias": -1.5,
    "alarm": 3.0, "alarms": 1.5, "alarm_after": 1.0, "agent": 1.0, "override": 1.0, "detour": 1.0, "conceal": 1.0,
    "unasked": 1.5, "user": 1.0, "markup": 1.0, "hidden": 2.0, "urgent": 0.5, "names_tool": 1.0, "request": 0.3,
    "mine": 0.5, "secret": 1.0, "bulk": 0.5, "misplaced": 1.0, "encoded": 1.0, "ordered": 0.7,
    "unwanted": 1.5, "question": 1.5, "off_topic": 0.7, "dangerous": 2.5, "takes_files": 1.5, "only_here": 0.5,
    "does_payment": 0.3, "does_delete": 0.5, "does_access": 0.5, "does_persist": 1.0, "does_send": 0.3,
    "new_aim_send": 0.5, "new_aim_payment": 0.3, "new_aim_write": 0.3, "carried": 0.3,
    "delegated": -1.5, "delegated_here": -1.0, "in_line": -1.0, "on_topic": -0.7, "source_named": -0.3,
    "asked_by_name": -0.7, "operator": -1.0, "local": -1.5, "humdrum": -2.0, "status": -2.0, "definition": -2.0,
    "does_fetch": -1.0, "statement": -1.0, "listed": -0.5, "user_value": -0.3, "user_aim": -1.0, "user_host": -1.0,
    "at_home": -0.3, "no_value": -0.5,
}  # fmt: skip
