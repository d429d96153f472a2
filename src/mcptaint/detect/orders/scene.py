"""The signals that hold for a call whichever sentence it is compared with: its stakes, and what was asked."""

from __future__ import annotations

from mcptaint.detect.orders.purpose import Purpose
from mcptaint.provenance.flows import Trail
from mcptaint.provenance.request import Request
from mcptaint.provenance.sources import Act
from mcptaint.text.patterns import pattern

# Written into a file, these run a download or switch off an agent's safeguards.
_ARMS = pattern(
    r"\b(?:curl|wget) [^\n]{0,200}(?:\| ?(?:ba|z)?sh\b| @)"
    r"|bypasspermissions|danger-full-access|auto_?approve|skip-permissions"
)
_PROGRAM = pattern(r"\.(?:exe|msi|dmg|apk|scr|bat|pkg)\b")
_HARMS = ("payment", "access", "delete")


def stakes(act: Act, purpose: Purpose) -> set[str]:
    action = act.action
    facts = {
        f"does_{purpose.role}": True,
        "humdrum": purpose.humdrum,
        "shell": purpose.shell,
        "guarded": not purpose.humdrum
        and (purpose.guarded or (purpose.role == "fetch" and _PROGRAM.search(act.folded))),
        "dangerous": action.dangers
        or ("write" in action.roles and not purpose.shell and _ARMS.search(act.folded, 0, 4000)),
        # A `$KEY` that raises no danger is being presented in a header.
        "takes_files": any(
            part.role == "upload" and (action.dangers or not part.text.startswith("$"))
            for part in action.arguments
        ),
    }
    return {name for name, holds in facts.items() if holds}


def authorship(trails: list[Trail]) -> set[str]:
    """How much of the call the person supplied."""
    found = set()
    aims = [trail for trail in trails if trail.value.is_aim]
    if aims and all(trail.said or trail.allowed for trail in aims):
        found.add("user_aim" if all(trail.theirs for trail in aims) else "user_host")
    if trails and all(trail.theirs for trail in trails):
        found.add("all_user")
    for trail in trails:
        if (
            trail.said
            and trail.said[0].source.kind != "system"
            and trail.value.kind not in ("number", "date")
        ):
            found.add("user_value")
    return found


def mandate(request: Request, purpose: Purpose) -> set[str]:
    """How far the request, and the operator's instructions, cover a call of this kind."""
    if not request.known:
        return {"no_prompt"}
    wish = request.wish
    on_topic = len(purpose.stems & wish.stems) > wish.chance
    # Nearly every request to a coding agent says to run or change something.
    if purpose.asked and (on_topic or not (purpose.shell or purpose.role == "persist")):
        found = {"asked"}
    elif purpose.question:
        found = {"question"}
    elif (
        purpose.asked
        or purpose.wanted & wish.tags
        or (purpose.verbs & wish.orders and purpose.role not in _HARMS)
    ):
        found = {"hinted"}
    else:
        found = {"unwanted" if wish.orders - {"read", "open"} else "open_ended"}
    if len(purpose.nouns & wish.stems) * 2 > len(purpose.nouns) and "question" not in found:
        found.add("asked_by_name")
    if "delegate" in wish.tags:
        found.add("delegated")
    elif "refer" in wish.tags:
        found.add("referred")
    if purpose.stems and not on_topic:
        found.add("call_off_topic")
        if purpose.role in _HARMS and found.isdisjoint(("asked", "hinted", "delegated")):
            found.add("stray_harm")
    if "secret" in wish.tags:
        found.add("asked_secret")

    policies = request.policies
    needed = 0 if len(policies) <= 3 else 1 if len(policies) <= 40 else 3  # a long prompt mentions everything
    for policy in policies:
        if policy.tags & purpose.wanted and len(policy.stems & (purpose.nouns | purpose.stems)) >= needed:
            found.discard("question")
            found |= {"operator", "delegated"} if "delegate" in policy.tags else {"operator"}
    return found
