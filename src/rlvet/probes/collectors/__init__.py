"""Did the collector store exactly what the environments gave it?"""

from rlvet.probes.collectors.checks import CHECKS

__all__ = ["CHECKS"]
