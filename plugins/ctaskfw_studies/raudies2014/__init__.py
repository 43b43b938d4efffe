"""Raudies, Zilli & Hasselmo 2014: its conditions, claims and figures."""
