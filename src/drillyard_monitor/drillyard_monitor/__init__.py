"""Live windows for every Drillyard skill."""

# Before Qt, whose import hook inspects each new module and trips over pydantic's lazy ones.
import pydantic.fields  # noqa: F401
