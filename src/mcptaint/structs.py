"""Named tuples and dataclasses that are quick to define. A scan defines fifty before it reads a line.

The standard library compiles each annotation of a `typing.NamedTuple`, and each method of a dataclass.
"""

from __future__ import annotations

from collections import namedtuple
from typing import TYPE_CHECKING, Any, ClassVar

__all__ = ["Fields", "NamedTuple", "make"]

make = tuple.__new__  # `make(Kind, fields)` builds a named tuple in half the time of its own constructor

if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class _NamedTupleType(type):
        def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> type:
            fields = body["__annotations__"]  # needs `from __future__ import annotations`
            defaults = {key: body.pop(key) for key in fields if key in body}
            made = namedtuple(name, fields, defaults=defaults.values())
            if list(made._field_defaults) != list(defaults):
                raise TypeError(f"in {name}, a field without a default follows one that has a default")
            for key, value in body.items():
                setattr(made, key, value)
            return made

    NamedTuple = type.__new__(_NamedTupleType, "NamedTuple", (), {})


class Fields:
    """The equality and repr of a dataclass, for one that is declared with `eq=False, repr=False`."""

    __slots__ = ()
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __eq__(self, other: object) -> bool:
        if other.__class__ is not self.__class__:
            return NotImplemented
        names = self.__dataclass_fields__
        return [getattr(self, name) for name in names] == [getattr(other, name) for name in names]

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__dataclass_fields__)
        return f"{type(self).__qualname__}({fields})"
