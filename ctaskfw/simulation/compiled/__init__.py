"""Runs a loop over a stranger's code as machine code, or else as Python with the same result.

`packing` splits the plugins and their states into a shape and plain arguments. `cloning` makes a
private copy of all the code that a shape can reach, `machine` compiles that, and `calling`
chooses the way. A learner is compiled once, apart from the loops and the worlds: `linking` joins
them.
"""
