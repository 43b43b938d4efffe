"""The mechanisms of Reichert, Seriès & Storkey 2013, each shown at work."""
