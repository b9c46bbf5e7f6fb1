"""Record PyTorch traces, check them, and export them as Chakra execution traces.

The functions run ``tracemend-cli``, so nothing here loads protobuf. Only ``Capture`` needs PyTorch.
"""

from typing import TYPE_CHECKING, Any

from .commands import ErrorsRemain, TracemendError, check, collectives, diff, export
from .report import Collectives, Comparison, Report

if TYPE_CHECKING:
    from .capture import Capture

__all__ = [
    "Capture",
    "Collectives",
    "Comparison",
    "ErrorsRemain",
    "Report",
    "TracemendError",
    "check",
    "collectives",
    "diff",
    "export",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Imports PyTorch only for those who ask for ``Capture``."""
        if name != "Capture":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .capture import Capture

        return Capture
