"""The reference, for experiments: your own primitive, seeds, randomness or stage (docs/lab.md).

Nothing here is for protecting data. Its keys have no outer layers, and cannot be saved.
"""

from .cipher import Cipher, Trace
from .primitive import Primitive
from .probing import probe
from .report import Report
from .results import Measurement, ProbeResult

__all__ = ["Cipher", "Measurement", "Primitive", "ProbeResult", "Report", "Trace", "probe"]
