"""Compiled inner loops. They check no bounds: the learners that call them size every array.

Importing any module here loads numba, so learners import them only when they learn.
"""
