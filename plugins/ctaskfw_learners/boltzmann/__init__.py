"""The Boltzmann family, with one Gibbs step (`kernels.gibbs`) and update (`kernels.ascent`)."""
