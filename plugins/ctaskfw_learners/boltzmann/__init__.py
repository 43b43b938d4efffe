"""The Boltzmann family. All share one Gibbs step (`kernels.gibbs`) and one update (`kernels.ascent`)."""
