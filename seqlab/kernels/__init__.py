"""Compiled CPU kernels for training. They compute what the textbook code beside this folder computes, only faster.

Nothing outside this folder depends on them: without Numba, torch's own layers run instead.
"""

from seqlab.kernels.loading import is_compiled, load, share_compiled, speed_up

__all__ = ["is_compiled", "load", "share_compiled", "speed_up"]
