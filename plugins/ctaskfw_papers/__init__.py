"""The papers that several built-in plugins cite."""

BADRE = "Badre, Kayser & D'Esposito (2010). Neuron 66: 315."
COLLINS = "Collins & Frank (2012). European Journal of Neuroscience 35: 1024."
DAW = "Daw, Gershman, Seymour, Dayan & Dolan (2011). Neuron 69: 1204."
KOOL = "Kool, Cushman & Gershman (2016). PLoS Computational Biology 12(8): e1005090."
MEDIN = "Medin & Schaffer (1978). Psychological Review 85: 207."
MELCHIOR = "Melchior, Fischer & Wiskott (2016). Journal of Machine Learning Research 17(99)."
MERRITT = "Merritt & Terrace (2011). Journal of Comparative Psychology 125: 227."
NOSOFSKY = "Nosofsky, Gluck, Palmeri, McKinley & Glauthier (1994). Memory & Cognition 22: 352."
RAUDIES = (
    "Raudies, Zilli & Hasselmo (2014). Deep belief networks learn context dependent behavior. "
    "PLoS ONE 9(3): e93250."
)
REICHERT = (
    "Reichert, Seriès & Storkey (2013). Charles Bonnet syndrome: evidence for a generative "
    "model in the cortex? PLoS Computational Biology 9(7), and its Text S1."
)
SHANKS = "Shanks (1985). Quarterly Journal of Experimental Psychology 37B: 1."
