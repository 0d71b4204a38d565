"""The `triton.backends` entry point.

Triton imports these modules whenever it starts, so they load the rest only when a kernel needs it.
"""
